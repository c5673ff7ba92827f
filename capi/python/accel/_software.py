"""The library's version, and the software beside the driver."""

from __future__ import annotations

from . import _native as c
from ._arch import CudaVersion
from ._convert import to_path, whole
from ._errors import call, readable
from ._record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path


class CudaRuntime(Record):
    """A CUDA runtime library (cudart)."""

    path: Path
    version: CudaVersion | None


class Triton(Record):
    """Whether an interpreter can use Triton. It is true if it can."""

    available: bool
    version: str | None
    code: str  #: stable: "available", or why not, such as "not-installed"
    message: str

    def __bool__(self) -> bool:
        return self.available


def query_cuda_runtime() -> CudaRuntime | None:
    """The runtime that this process has loaded, else one that it can load, which stays loaded."""
    raw = c.accel_cuda_runtime()
    call(c.accel_query_cuda_runtime, raw)
    if not raw.path:
        return None
    return CudaRuntime(path=to_path(raw.path), version=CudaVersion._known(raw.version))


def version() -> str:
    """The library's version, such as "1.1.0"."""
    return readable(c.accel_version())


def version_at_least(major: int, minor: int = 0, patch: int = 0) -> bool:
    """Whether the library has all that this version has."""
    major, minor, patch = (whole(part, 0, 999) for part in (major, minor, patch))
    return c.accel_version_at_least(major * 1_000_000 + minor * 1000 + patch)
