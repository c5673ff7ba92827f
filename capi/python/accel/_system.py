"""A system: the devices that one discovery found, and the questions that they answer."""

from __future__ import annotations

import ctypes
import sys

from . import _native as c
from ._arch import CudaVersion
from ._build import RawBuilds
from ._check import run_check
from ._convert import argument, encode, json_of, milliseconds, optional_text, spelling, structs
from ._device import read_device
from ._enums import Backend, DeviceType, Dtype, LinkKind, Origin, Severity
from ._errors import call, readable
from ._library import Owned
from ._record import Immutable, Record
from ._requirements import raw_requirements, takes_requirements
from ._selection import read_pick, read_selection
from ._software import Triton

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from typing_extensions import Unpack

    from ._build import Build
    from ._check import Check
    from ._convert import AnyPath, Seconds
    from ._device import Device
    from ._requirements import Requirements
    from ._selection import Pick, Selection


class Finding(Record):
    """Something that discovery noticed, such as why a GPU is unusable."""

    severity: Severity
    code: str  #: stable, such as "cuda-driver-missing"
    message: str  #: what was seen, with the evidence
    remedy: str  #: what the user can do
    device: Device | None  #: None if it is not about one device


class Link(Record):
    """The best path between two GPUs."""

    a: Device
    b: Device
    kind: LinkKind
    bandwidth: int | None  #: bytes per second in one direction


class System(Immutable):
    """What `discover` or `load_snapshot` gives. It lives as long as any of its devices does."""

    _address: int | None
    _owner: Owned | None  # None for a process-wide system
    _ignore_environment: bool

    def __init__(self) -> None:
        raise TypeError("get a System from accel.discover() or accel.load_snapshot()")

    @classmethod
    def _of(
        cls, address: int | None, owner: Owned | None, ignore_environment: bool = False
    ) -> System:
        if address is None:
            raise MemoryError
        self = object.__new__(cls)
        vars(self).update(_address=address, _owner=owner, _ignore_environment=ignore_environment)
        return self

    @property
    def _as_parameter_(self) -> int | None:
        return self._address if self._owner is None or self._owner.value else None

    @property
    def origin(self) -> Origin:
        return Origin._of(c.accel_system_origin(self))

    @property
    def devices(self) -> tuple[Device, ...]:
        """Every handle, usable or not. A GPU has one for each API that sees it."""
        return self._devices(c.accel_device_count(self), c.accel_device_at, self)

    def devices_by_type(self, type: str) -> tuple[Device, ...]:
        """Each physical device of a type, such as "gpu", once."""
        key = self, DeviceType._number(type)
        return self._devices(c.accel_device_count_by_type(*key), c.accel_device_at_by_type, *key)

    def devices_by_backend(self, backend: str) -> tuple[Device, ...]:
        """Every handle of one API, such as "cuda"."""
        key = self, Backend._number(backend)
        count = c.accel_device_count_by_backend(*key)
        return self._devices(count, c.accel_device_at_by_backend, *key)

    @property
    def host(self) -> Device:
        """cpu:0, which every system has."""
        return self._device(c.accel_host_device(self))

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Errors first."""
        count = c.accel_finding_count(self)
        return tuple(
            Finding(
                severity=Severity._of(raw.severity),
                code=readable(raw.code),
                message=readable(raw.message),
                remedy=readable(raw.remedy),
                device=self._optional_device(raw.device),
            )
            for raw in structs(c.accel_finding, c.accel_system_get_finding, self, count)
        )

    @property
    def links(self) -> tuple[Link, ...]:
        """One for each pair of GPUs whose link is known. Discover with `topology`."""
        count = c.accel_link_count(self)
        return tuple(
            Link(
                a=self._device(raw.a),
                b=self._device(raw.b),
                kind=LinkKind._of(raw.kind),
                bandwidth=raw.bandwidth or None,
            )
            for raw in structs(c.accel_link, c.accel_system_get_link, self, count)
        )

    @property
    def cuda_available(self) -> bool:
        """Whether at least one CUDA device is usable."""
        return c.accel_cuda_available(self)

    @property
    def cuda_driver_version(self) -> CudaVersion | None:
        """The newest CUDA version that the driver supports."""
        return CudaVersion._known(c.accel_cuda_driver_version(self))

    @property
    def cuda_via_nvml(self) -> bool:
        """Whether CUDA's devices were read from NVML, as `quick` asks."""
        return c.accel_cuda_via_nvml(self)

    @property
    def cuda_via_reason(self) -> str | None:
        """With `quick`, why they were or were not."""
        return optional_text(c.accel_cuda_via_reason(self))

    def find(self, name: str | Device | None) -> Device:
        """Resolves "cuda:1", "cpu", "gpu:1" or the start of a UUID. None and "auto" select."""
        return self._ask(c.accel_find_device, None if name is None else spelling(name))

    def default_device(self, dtype: object = None) -> Device:
        """The best GPU for the dtype, else the CPU, even where ACCEL_DEVICE cannot be honoured."""
        number = 0 if dtype is None else Dtype._number(dtype)
        return self._device(c.accel_default_device(self, number))

    def current_cuda_device(self) -> Device:
        """The device of this thread's CUDA context, else cuda:0. It never loads the driver."""
        return self._ask(c.accel_current_cuda_device)

    @takes_requirements
    def select(self, **needs: Unpack[Requirements]) -> Device:
        """As `accel.select`, on this system."""
        return self._ask(c.accel_select, raw_requirements(needs))

    @takes_requirements
    def require(self, **needs: Unpack[Requirements]) -> Device:
        """As `accel.require`, on this system. Discover with `diagnose` for the real cause."""
        return self._ask(c.accel_require, raw_requirements(needs))

    @takes_requirements
    def selection(self, **needs: Unpack[Requirements]) -> Selection:
        """As `accel.selection`, on this system."""
        return self._selection(raw_requirements(needs))

    @takes_requirements
    def pick(self, builds: Iterable[Build], **needs: Unpack[Requirements]) -> Pick:
        """As `accel.pick`, on this system."""
        return create_pick(self, builds, needs)

    def check(self, build: Build | AnyPath, *, strict: bool = False) -> Check:
        """As `accel.check`, on this system's CUDA and HIP devices."""
        return run_check(c.accel_check_system, (self,), build, strict, self)

    def query_triton(self, python: AnyPath | None = None, timeout: Seconds | None = None) -> Triton:
        """Starts an interpreter, by default this one, to ask whether it can import Triton."""
        raw, program = c.accel_triton(), encode(sys.executable if python is None else python)
        timeout_ms = 0 if timeout is None else argument("timeout", milliseconds, timeout)
        call(c.accel_query_triton, self, program, timeout_ms, raw)
        return Triton(
            available=bool(raw.available),
            version=optional_text(raw.version),
            code=readable(raw.code),
            message=readable(raw.message),
        )

    def to_json(self) -> str:
        """The snapshot, which `parse_snapshot` reads."""
        return json_of(c.accel_system_to_json, self)

    def __eq__(self, other: object) -> bool:
        return self._address == other._address if isinstance(other, System) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._address)

    def __repr__(self) -> str:
        return f"System(origin={self.origin!r}, devices={self.devices!r})"

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickle, (self.to_json(), self._ignore_environment)

    def _ask(self, function: Callable[..., int], *arguments: object) -> Device:
        address = ctypes.c_void_p()
        call(function, self, *arguments, address)
        return self._device(address.value)

    def _selection(self, needs: c.accel_requirements) -> Selection:
        handle = Owned(c.accel_selection_free)
        call(c.accel_selection_create, self, needs, handle)
        return read_selection(self, handle)

    def _device(self, address: int | None) -> Device:
        if address is None:
            raise ReferenceError("the system has been finalized")
        return read_device(self, address)

    def _optional_device(self, address: int | None) -> Device | None:
        return None if address is None else read_device(self, address)

    def _devices(
        self, count: int, at: Callable[..., int | None], *arguments: object
    ) -> tuple[Device, ...]:
        return tuple(self._device(at(*arguments, index)) for index in range(count))

    def _holder_of(self, backend: int) -> System:
        """A process-wide system hands a question about another backend to a wider one."""
        if self._owner is None and not c.accel_device_count_by_backend(self, backend):
            return System._of(c.accel_default_system_with(1 << backend), None)
        return self


def _unpickle(json: str, ignore_environment: bool) -> System:
    from ._discovery import parse_snapshot  # which imports this module

    return parse_snapshot(json, ignore_environment=ignore_environment)


def create_pick(system: System | None, builds: Iterable[Build], needs: Requirements) -> Pick:
    raw, handle = RawBuilds(builds), Owned(c.accel_pick_free)
    raw.call(c.accel_pick_create, system, raw.array, raw.count, raw_requirements(needs), handle)
    address = c.accel_pick_system(handle)
    if system is None or address != system._address:
        system = System._of(address, handle if system is None else None)
    return read_pick(system, handle)
