"""Loads the library that stands in this package's folder, and no other."""

from __future__ import annotations

import ctypes
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

FOLDER = os.path.dirname(os.path.abspath(__file__))

_path = os.path.join(FOLDER, "accel.dll" if sys.platform == "win32" else "libaccel.so.1")
try:
    # Unlike PyDLL, this releases the GIL during each call.
    _library = ctypes.CDLL(_path)
except OSError as error:
    raise ImportError(
        f"cannot load {_path}, which comes in the libaccel wheel; install that again ({error})",
        name="accel",
        path=_path,
    ) from None


class Function:
    """One of the library's functions. It is bound on first use, to keep the import short."""

    def __init__(self, name: str, result: Any, *parameters: Any) -> None:
        self._prototype = name, result, parameters
        self._bound: Callable[..., Any] | None = None

    def __call__(self, *arguments: object) -> Any:
        if self._bound is None:
            name, result, parameters = self._prototype
            function = _library[name]
            function.restype, function.argtypes = result, parameters
            self._bound = function
        return self._bound(*arguments)


class Struct(ctypes.Structure):
    """A struct that starts zeroed, with its size set."""

    __slots__ = ()

    def __init__(self) -> None:
        self.struct_size = ctypes.sizeof(self)


class Owned(ctypes.c_void_p):
    """A place for a pointer that we must free. It is freed with this object, and is then NULL."""

    def __init__(self, free: Callable[..., None]) -> None:
        self._free = free

    def __del__(self) -> None:
        address, self.value = self.value, None
        if address:
            self._free(address)
