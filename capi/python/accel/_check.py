"""Will a build run? The answer is copied out of the library."""

from __future__ import annotations

from . import _native as c
from ._arch import ComputeCapability, CudaVersion
from ._build import Build, RawBuilds
from ._convert import flag, items, json_of, optional_text, structs, to_path
from ._enums import Backend, Verdict
from ._errors import readable
from ._library import Owned
from ._record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path

    from ._convert import AnyPath
    from ._device import Device
    from ._system import System


class Target(Record):
    """Something that the build holds code for."""

    name: str  #: "sm_90a", "compute_90" or "gfx90a:xnack-"
    backend: Backend
    compute_capability: ComputeCapability | None
    ptx_version: tuple[int, int] | None  #: the newest PTX ISA among the modules
    module_count: int  #: how many modules have it


class CheckResult(Record):
    """Whether and how the build runs on one GPU."""

    device: Device | None  #: None for a GPU that was only named
    arch: str | None  #: what the code was matched against
    compute_capability: ComputeCapability | None
    verdict: Verdict
    passed: bool
    loadable_modules: int
    via: str | None  #: the target that gets loaded
    code: str | None  #: why a module cannot load, or the check fails
    message: str  #: the verdict as a sentence, with the remedy


class Check(Record):
    """What a build holds, and its verdict on each GPU. It is true if it passed."""

    path: Path | None  #: of a check among another's `files`
    passed: bool
    toolkit: CudaVersion | None  #: as given, or the oldest that can have built the binary
    module_count: int
    targets: tuple[Target, ...]
    results: tuple[CheckResult, ...]
    files: tuple[Check, ...]  #: for each file that holds GPU code, the check of that file alone
    notes: tuple[str, ...]  #: on what was not checked, and on each pattern that matched nothing
    _json: str

    def to_json(self) -> str:
        return self._json

    def __bool__(self) -> bool:
        return self.passed


def run_check(
    function: Callable[..., int],
    gpus: tuple[object, ...],
    build: Build | AnyPath,
    strict: bool,
    system: System | None = None,
) -> Check:
    """`gpus` holds the function's arguments before the build."""
    builds = RawBuilds(build if isinstance(build, Build) else Build(binary=build))
    handle = Owned(c.accel_check_free)
    builds.call(function, *gpus, builds.array, flag(strict) * c.ACCEL_CHECK_STRICT, handle)
    return _check(system, handle)


def _check(system: System | None, handle: object) -> Check:
    raw = c.accel_check_summary()
    c.accel_check_get_summary(handle, raw)
    targets = structs(c.accel_target, c.accel_check_get_target, handle, raw.target_count)
    results = structs(c.accel_check_result, c.accel_check_get_result, handle, raw.result_count)
    return Check(
        path=to_path(raw.path) if raw.path else None,
        passed=bool(raw.passed),
        toolkit=CudaVersion._known(raw.toolkit),
        module_count=raw.module_count,
        targets=tuple(map(_target, targets)),
        results=tuple(_result(system, result) for result in results),
        files=tuple(_check(system, file) for file in items(c.accel_check_file_at, handle)),
        notes=tuple(map(readable, items(c.accel_check_note_at, handle))),
        _json=json_of(c.accel_check_to_json, handle),
    )


def _target(raw: c.accel_target) -> Target:
    ptx_version = raw.ptx_version_major, raw.ptx_version_minor
    return Target(
        name=readable(raw.name),
        backend=Backend._of(raw.backend),
        compute_capability=ComputeCapability._known(raw.compute_capability),
        ptx_version=ptx_version if any(ptx_version) else None,
        module_count=raw.module_count,
    )


def _result(system: System | None, raw: c.accel_check_result) -> CheckResult:
    return CheckResult(
        device=system._optional_device(raw.device) if system else None,
        arch=optional_text(raw.arch),
        compute_capability=ComputeCapability._known(raw.compute_capability),
        verdict=Verdict._of(raw.verdict),
        passed=bool(raw.passed),
        loadable_modules=raw.loadable_modules,
        via=optional_text(raw.via),
        code=optional_text(raw.code),
        message=readable(raw.message),
    )
