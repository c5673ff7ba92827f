"""Questions that need no System from the caller. Each discovers what it needs, with isolation."""

from __future__ import annotations

import ctypes

from . import _native as c
from ._arch import ComputeCapability, CudaVersion
from ._check import run_check
from ._convert import argument, several, word_list
from ._discovery import discover, discover_for
from ._enums import Backend
from ._errors import invalid
from ._requirements import raw_requirements, takes_requirements
from ._system import create_pick

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from typing_extensions import Unpack

    from ._arch import AnyVersion
    from ._build import Build
    from ._check import Check
    from ._convert import AnyPath, Words
    from ._device import Device
    from ._requirements import Requirements
    from ._selection import Pick, Selection


@takes_requirements
def select(**needs: Unpack[Requirements]) -> Device:
    """The best GPU that meets the requirements, else the CPU. `Requirements` describes them.

    With `no_fallback`, or if the candidates were named, it raises NotFoundError instead. It
    looks only at NVIDIA's GPUs unless a requirement names another backend; to choose among all,
    use `discover(backends="all").select()`.
    """
    raw = raw_requirements(needs)
    return discover_for(raw)._ask(c.accel_select, raw)


@takes_requirements
def require(**needs: Unpack[Requirements]) -> Device:
    """As `select`, for a program that cannot do without its GPU.

    If none passes it raises NotFoundError, whose text has the cause and the remedy for the
    program's user, and whose `code` names the cause. `Requirements` describes the arguments.
    """
    raw = raw_requirements(needs)
    return discover_for(raw, diagnose=True)._ask(c.accel_require, raw)


@takes_requirements
def selection(**needs: Unpack[Requirements]) -> Selection:
    """As `select`, but with all that pass and a reason for every device. It may hold none."""
    raw = raw_requirements(needs)
    return discover_for(raw)._selection(raw)


@takes_requirements
def pick(builds: Iterable[Build], **needs: Unpack[Requirements]) -> Pick:
    """Picks among builds, given in order of preference.

    It takes the best GPU that any of them runs on, then the first build that runs on that card,
    and last the first CPU build that the CPU can run. It succeeds even if no build runs.
    """
    return create_pick(None, builds, needs)


def check(
    build: Build | AnyPath,
    *,
    on: Words | None = None,
    driver: AnyVersion | None = None,
    strict: bool = False,
) -> Check:
    """Judges a build, or the path of one. It passes if it runs on any GPU that is here.

    With `on`, such as ["8.9", "gfx90a"], it must run on all of those, which need not be here, and
    under a `driver` of that CUDA version. With `strict`, a partial verdict does not pass.
    """
    if on is not None:
        gpus = argument("on", word_list, on), _driver(driver)
        return run_check(c.accel_check_architectures, gpus, build, strict)
    if driver is not None:
        raise invalid("a driver describes another machine; give its GPUs in `on` too")
    return discover(backends=(Backend.CUDA, Backend.HIP)).check(build, strict=strict)


def check_capabilities(
    build: Build | AnyPath,
    capabilities: Iterable[AnyVersion],
    *,
    driver: AnyVersion | None = None,
    strict: bool = False,
) -> Check:
    """As `check` with `on`, for a list of compute capabilities such as [(7, 5), (8, 9)]."""
    numbers = [ComputeCapability._number(each) for each in several(capabilities)]
    gpus = (ctypes.c_uint32 * len(numbers))(*numbers), len(numbers), _driver(driver)
    return run_check(c.accel_check_capabilities, gpus, build, strict)


def _driver(version: AnyVersion | None) -> int:
    return 0 if version is None else argument("driver", CudaVersion._number, version)
