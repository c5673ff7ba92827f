"""The keyword arguments that every selection takes."""

from __future__ import annotations

from . import _native as c
from ._arch import ComputeCapability, CudaVersion
from ._convert import encode, fill, flag, parse_size, path_list, whole, word_list
from ._enums import Backend, DeviceType, Dtype, Preference

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Literal, TypedDict, TypeVar

    from ._arch import AnyVersion
    from ._convert import AnyPath, Paths, Size, Words

    F = TypeVar("F", bound=Callable[..., object])
else:

    class TypedDict(dict):
        def __init_subclass__(cls, total):
            pass


class Requirements(TypedDict, total=False):
    """What a device must have. These are the keyword arguments of `select` and its like.

    type, backend           The candidates. Default: the GPUs.
    among                   Or their names, in order of preference: ["cuda:2", "cuda:0"].
    min_compute_capability  "8.0" or (8, 0).
    dtype                   One that it runs at full rate: "bf16" or torch.bfloat16.
    features                ["tensor-cores", "async-copy"].
    min_memory              "12GB", or a number of bytes.
    min_free_memory         The same, of what was free at discovery.
    architectures           What your code was built for: "7.5;9.0+PTX;gfx1100", or a list.
    binary                  Or the library, folder or wheel to read that from.
    exclude                 Patterns, as in a shell, for the files of `binary` to leave out.
    follow                  Judge the libraries that `binary` needs too.
    toolkit                 The CUDA version that built the code: "12.8".
    prefer                  What ranks those that pass: a Preference, such as "capacity".
    no_fallback             Do not answer with the CPU when no GPU passes.
    count                   How many devices you will use, or "all".
    fit, reserve            The fewest GPUs whose free memory, less `reserve` on each, holds `fit`.

    None is the same as leaving an argument out.
    """

    type: str | None
    backend: str | None
    among: Words | None
    min_compute_capability: AnyVersion | None
    dtype: object
    features: Words | None
    min_memory: Size | None
    min_free_memory: Size | None
    architectures: Words | None
    binary: AnyPath | None
    exclude: Paths | None
    follow: bool | None
    toolkit: AnyVersion | None
    prefer: str | None
    no_fallback: bool | None
    count: int | Literal["all"] | None
    fit: Size | None
    reserve: Size | None


_CONVERTERS: dict[str, Callable[[Any], object]] = {
    "type": DeviceType._number,
    "backend": Backend._number,
    "among": word_list,
    "min_compute_capability": ComputeCapability._number,
    "dtype": Dtype._number,
    "features": lambda features: word_list(features) or None,
    "min_memory": parse_size,
    "min_free_memory": parse_size,
    "architectures": word_list,
    "binary": encode,
    "exclude": path_list,
    "follow": flag,
    "toolkit": CudaVersion._number,
    "prefer": Preference._number,
    "no_fallback": flag,
    "count": lambda count: c.ACCEL_COUNT_ALL if count == "all" else whole(count, 1),
    "fit": parse_size,
    "reserve": parse_size,
}


def raw_requirements(needs: Requirements) -> c.accel_requirements:
    return fill(c.accel_requirements(), _CONVERTERS, needs)


def takes_requirements(function: F) -> F:
    """Makes help() and inspect show each requirement by name, in place of **needs."""
    code = function.__code__
    keywords = [f"{name}=None" for name in _CONVERTERS]
    parameters = ", ".join([*code.co_varnames[: code.co_argcount], "*", *keywords])
    vars(function)["__text_signature__"] = f"({parameters})"
    return function
