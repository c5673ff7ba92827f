"""Which compute devices are here, what each can do, and which to use.

    device = accel.select(dtype="bf16", min_memory="12GB")
    print(device.id, device.name, device.choose_dtype("bf16"))

The drivers are asked in a helper process, so a later fork can still use CUDA.
"""

# A selection must stay quick to start, so no module here imports typing, enum, dataclasses or
# pathlib before it must. Type checkers take each module's own TYPE_CHECKING for true.
from ._arch import Arch, ComputeCapability, CudaVersion, describe_arch, feature_names
from ._build import Build
from ._check import Check, CheckResult, Target
from ._convert import parse_size
from ._device import Device
from ._discovery import backends_named, discover, in_process_system, load_snapshot, parse_snapshot
from ._enums import (
    Backend,
    DeviceType,
    Dtype,
    Isolation,
    Level,
    LinkKind,
    Origin,
    Preference,
    Property,
    Severity,
    Status,
    Verdict,
)
from ._errors import Error, InvalidArgumentError, NotFoundError
from ._questions import check, check_capabilities, pick, require, select, selection
from ._requirements import Requirements
from ._selection import Candidate, Pick, Selection, Variable
from ._software import CudaRuntime, Triton, query_cuda_runtime, version, version_at_least
from ._system import Finding, Link, System

__all__ = [
    "Arch",
    "Backend",
    "Build",
    "Candidate",
    "Check",
    "CheckResult",
    "ComputeCapability",
    "CudaRuntime",
    "CudaVersion",
    "Device",
    "DeviceType",
    "Dtype",
    "Error",
    "Finding",
    "InvalidArgumentError",
    "Isolation",
    "Level",
    "Link",
    "LinkKind",
    "NotFoundError",
    "Origin",
    "Pick",
    "Preference",
    "Property",
    "Requirements",
    "Selection",
    "Severity",
    "Status",
    "System",
    "Target",
    "Triton",
    "Variable",
    "Verdict",
    "backends_named",
    "check",
    "check_capabilities",
    "describe_arch",
    "discover",
    "feature_names",
    "in_process_system",
    "load_snapshot",
    "parse_size",
    "parse_snapshot",
    "pick",
    "query_cuda_runtime",
    "require",
    "select",
    "selection",
    "version",
    "version_at_least",
]

__version__ = version()
