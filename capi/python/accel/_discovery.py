"""The ways to get a system."""

from __future__ import annotations

import ctypes

from . import _native as c
from ._build import RawBuilds
from ._convert import argument, encode, flag, milliseconds, seconds, several
from ._enums import Backend, Isolation
from ._errors import call
from ._library import Owned
from ._requirements import raw_requirements, takes_requirements
from ._system import System

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from typing_extensions import Unpack

    from ._build import Build
    from ._convert import AnyPath, Seconds
    from ._requirements import Requirements


def discover(
    *,
    backends: str | Iterable[str] | None = None,
    isolation: str | None = "process",
    timeout: Seconds | None = None,
    max_age: Seconds | None = None,
    query_free_memory: bool = False,
    diagnose: bool = False,
    quick: bool = False,
    topology: bool = False,
    ignore_environment: bool = False,
    helper_path: AnyPath | None = None,
    requirements: Requirements | None = None,
) -> System:
    """Finds the devices. Having no GPU, or a broken driver, is a finding and not an error.

    backends            The APIs to ask, such as ["cuda", "hip"], or "all". Default: CUDA.
    isolation           "process" asks each driver in a helper. "none" loads the drivers here,
                        after which a forked child cannot use CUDA.
    timeout             One deadline for all the helpers, in seconds. Default: 30.
    max_age             Answer from the cache if its entry is younger than this many seconds.
    query_free_memory   Ask for the GPUs' free memory too.
    diagnose            Look further when a driver fails, so that findings name the real cause.
    quick               Read CUDA's devices from NVML, where the answer must be the driver's own.
    topology            Find each GPU's NUMA node and CPUs, and the links between the GPUs.
    ignore_environment  Refuse ACCEL_SNAPSHOT, ACCEL_DEVICE and the variables that name a driver.
    helper_path         The accel-probe executable. Default: the one in this package.
    requirements        Also ask for whatever a selection with these needs.
    """
    raw = _options(backends, ignore_environment)
    raw.isolation = Isolation._number(Isolation.PROCESS if isolation is None else isolation)
    if timeout is not None:
        raw.timeout_ms = argument("timeout", milliseconds, timeout)
    if max_age is not None:
        raw.max_age_seconds = argument("max_age", seconds, max_age)
    if helper_path is not None:
        raw.helper_path = argument("helper_path", encode, helper_path)
    raw.query_free_memory = flag(query_free_memory)
    raw.diagnose = flag(diagnose)
    raw.quick = flag(quick)
    raw.topology = flag(topology)
    if requirements is None:
        return _create(raw, c.accel_discover, raw)
    return _create(raw, c.accel_discover_for, raw, raw_requirements(requirements))


def discover_for(needs: c.accel_requirements, diagnose: bool = False) -> System:
    raw = c.accel_options()
    raw.isolation, raw.diagnose = Isolation.PROCESS.value, diagnose
    return _create(raw, c.accel_discover_for, raw, needs)


def in_process_system(backends: str | Iterable[str] | None = None) -> System:
    """The process-wide system, which asks CUDA and `backends` on first use, with no isolation.

    It calls cuInit in this process, after which a forked child cannot use CUDA.
    """
    if backends is None:
        return System._of(c.accel_default_system(), None)
    return System._of(c.accel_default_system_with(_bits(backends)), None)


def load_snapshot(
    path: AnyPath, *, backends: str | Iterable[str] | None = None, ignore_environment: bool = False
) -> System:
    """Reads a file that `System.to_json` or `accel list --json` wrote, or a mock."""
    raw = _options(backends, ignore_environment)
    return _create(raw, c.accel_load_snapshot, encode(path), raw)


def parse_snapshot(
    json: str | bytes,
    *,
    backends: str | Iterable[str] | None = None,
    ignore_environment: bool = False,
) -> System:
    """As `load_snapshot`, from the text itself."""
    data = json.encode("utf-8", "surrogatepass") if isinstance(json, str) else json
    if not isinstance(data, bytes):
        raise TypeError(f"expected JSON as str or bytes, not {type(json).__name__}")
    raw = _options(backends, ignore_environment)
    return _create(raw, c.accel_parse_snapshot, data, len(data), raw)


@takes_requirements
def backends_named(builds: Iterable[Build], **needs: Unpack[Requirements]) -> tuple[Backend, ...]:
    """The backends that `discover` must ask, to answer for these builds and requirements."""
    raw, bits = RawBuilds(builds), ctypes.c_uint32()
    raw.call(c.accel_backends_named, raw_requirements(needs), raw.array, raw.count, bits)
    return tuple(backend for backend in Backend.all() if bits.value >> backend.value & 1)


def _bits(backends: str | Iterable[str]) -> int:
    if backends == "all":
        return c.ACCEL_ALL_BACKENDS
    # The CPU is always there, and keeps an empty list from meaning the default.
    return sum({1 << Backend._number(name) for name in (Backend.CPU, *several(backends))})


def _options(backends: str | Iterable[str] | None, ignore_environment: bool) -> c.accel_options:
    raw = c.accel_options()
    raw.backends = 0 if backends is None else argument("backends", _bits, backends)
    raw.ignore_environment = flag(ignore_environment)
    return raw


def _create(options: c.accel_options, function: Callable[..., int], *arguments: object) -> System:
    handle = Owned(c.accel_system_free)
    call(function, *arguments, handle)
    return System._of(handle.value, handle, bool(options.ignore_environment))
