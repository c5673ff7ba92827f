"""The full answers of a selection and of a pick, copied out of the library."""

from __future__ import annotations

import os

from . import _native as c
from ._convert import decode, items, json_of, structs
from ._errors import readable
from ._record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from ._device import Device
    from ._system import System


class Candidate(Record):
    """What became of one device in a selection, or of one build in a pick."""

    name: str  #: the device's id, a name that matched no device, or the build's name
    chosen: bool
    code: str  #: stable, such as "not-enough-memory"
    message: str  #: the same as a sentence, with the figures


class Variable(Record):
    """A variable for a child's environment."""

    name: str
    value: str | None  #: None: unset it


class Selection(Record):
    """The devices that pass, with a reason for every device. It is false if it holds none."""

    devices: tuple[Device, ...]  #: best first
    shares: tuple[int, ...] | None  #: with `fit`, the bytes to put on each
    candidates: tuple[Candidate, ...]
    environment: tuple[Variable, ...]  #: what makes a child see exactly the chosen GPUs
    notes: tuple[str, ...]  #: on what the answer leaves out
    _json: str

    def environ(self, base: Mapping[str, str] | None = None) -> dict[str, str]:
        """A copy of `base`, or of os.environ, with `environment` applied: a child's `env`."""
        merged: dict[str, str | None] = dict(os.environ if base is None else base)
        merged.update((variable.name, variable.value) for variable in self.environment)
        return {name: value for name, value in merged.items() if value is not None}

    def to_json(self) -> str:
        return self._json

    def __bool__(self) -> bool:
        return bool(self.devices)


class Pick(Record):
    """Which build to run, with a reason for every build. It is false if none runs."""

    build: str | None  #: its name
    devices: tuple[Device, ...]  #: those that it runs on, best first
    candidates: tuple[Candidate, ...]  #: one for each build, in the order given
    selection: Selection  #: the same devices, with their reasons, shares and environment
    _system: System
    _json: str

    @property
    def system(self) -> System:
        return self._system

    def to_json(self) -> str:
        return self._json

    def __bool__(self) -> bool:
        return self.build is not None


def _candidate(raw: c.accel_candidate) -> Candidate:
    return Candidate(
        name=readable(raw.name),
        chosen=bool(raw.chosen),
        code=readable(raw.code),
        message=readable(raw.message),
    )


def _variable(raw: c.accel_variable) -> Variable:
    return Variable(name=decode(raw.name), value=None if raw.value is None else decode(raw.value))


def read_selection(system: System, handle: object) -> Selection:
    indexes = range(c.accel_selection_device_count(handle))
    shares = tuple(c.accel_selection_share_at(handle, i) for i in indexes)
    count = c.accel_selection_candidate_count(handle)
    candidates = structs(c.accel_candidate, c.accel_selection_get_candidate, handle, count)
    variables = structs(c.accel_variable, c.accel_selection_get_variable, handle)
    return Selection(
        devices=system._devices(len(indexes), c.accel_selection_device_at, handle),
        shares=shares if any(shares) else None,
        candidates=tuple(map(_candidate, candidates)),
        environment=tuple(map(_variable, variables)),
        notes=tuple(map(readable, items(c.accel_selection_note_at, handle))),
        _json=json_of(c.accel_selection_to_json, handle),
    )


def read_pick(system: System, handle: object) -> Pick:
    build = c.accel_pick_build(handle)
    candidates = structs(c.accel_candidate, c.accel_pick_get_candidate, handle)
    return Pick(
        build=None if build is None else decode(build),
        devices=system._devices(c.accel_pick_device_count(handle), c.accel_pick_device_at, handle),
        candidates=tuple(map(_candidate, candidates)),
        selection=read_selection(system, c.accel_pick_selection(handle)),
        _system=system,
        _json=json_of(c.accel_pick_to_json, handle),
    )
