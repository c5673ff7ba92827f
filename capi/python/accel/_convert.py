"""Python's values as the library takes them, and back. ctypes alone would wrap or cut them."""

from __future__ import annotations

import ctypes
import os
import sys

from . import _native as c
from ._errors import Error, call, failure, invalid, readable
from ._library import Owned, Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Mapping
    from datetime import timedelta
    from pathlib import Path
    from typing import Any, TypeVar, Union

    S = TypeVar("S", bound=Struct)
    T = TypeVar("T")
    AnyPath = Union[str, bytes, os.PathLike[str], os.PathLike[bytes]]
    Paths = Union[AnyPath, Iterable[AnyPath]]
    Words = Union[str, Iterable[object]]
    Size = Union[str, float]
    Seconds = Union[float, timedelta]


def encode(value: AnyPath) -> bytes:
    try:
        raw = os.fsencode(value)
    except UnicodeError as error:
        raise invalid(f"{value!r} cannot be encoded: {error}") from None
    if b"\0" in raw:
        raise invalid(f"{value!r} holds a NUL")
    return raw


def spelling(value: object) -> bytes:
    """A name, from anything that prints as one. The tuple (8, 9) is "8.9"."""
    if isinstance(value, tuple):
        value = ".".join(map(str, value))
    return encode(value if isinstance(value, bytes) else str(value))


def several(value: Any) -> tuple[Any, ...]:
    """The items of a collection. A string, a version or anything else is one item."""
    single = isinstance(value, (str, bytes, os.PathLike)) or hasattr(value, "major")
    return (value,) if single or not hasattr(value, "__iter__") else tuple(value)


def word_list(value: Words) -> bytes:
    return b" ".join(map(spelling, several(value)))


def path_list(value: Paths) -> ctypes.Array[ctypes.c_char_p] | None:
    paths = [encode(path) for path in several(value)]
    return (ctypes.c_char_p * (len(paths) + 1))(*paths) if paths else None


def flag(value: object) -> int:
    if isinstance(value, str):
        raise TypeError(f"expected True or False, not {value!r}")
    return int(bool(value))


def whole(value: Any, least: int = 0, most: int = 2**32 - 1) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"expected an integer, not {value!r}")
    return _rounded_up(value, least, most)


def _rounded_up(value: Any, least: int, most: int) -> int:
    if not hasattr(value, "__float__"):
        raise TypeError(f"expected a number, not {value!r}")
    if isinstance(value, bool) or not least <= value <= most:
        raise invalid(f"{value!r} is not a number from {least} to {most}")
    number = int(value)
    return number + 1 if number < value else number


def parse_size(size: Size) -> int:
    """The bytes in "12GB" (powers of 1000) or "6 GiB" (powers of 1024). A number is bytes."""
    if not isinstance(size, str):
        return _rounded_up(size, 0, 2**64 - 1)
    result = ctypes.c_uint64()
    call(c.accel_parse_size, encode(size), result)
    return result.value


def _seconds_in(value: Any) -> Any:
    return value.total_seconds() if hasattr(value, "total_seconds") else value


def seconds(value: Seconds) -> int:
    return _rounded_up(_seconds_in(value), 0, 2**32 - 1)


def milliseconds(value: Seconds) -> int:
    time = _seconds_in(value)
    if not _rounded_up(time, 0, 2**32 // 1000):
        raise invalid("it must be above 0")  # to the library, 0 is the default
    return _rounded_up(time * 1000, 0, 2**32 - 1)


def fill(raw: S, converters: Mapping[str, Callable[[Any], object]], given: Mapping[str, Any]) -> S:
    """Sets the field of each argument that is not None. An error names its argument."""
    for name, value in given.items():
        if name not in converters:
            raise TypeError(f"unexpected keyword argument {name!r}; use {', '.join(converters)}")
        if value is not None:
            setattr(raw, name, argument(name, converters[name], value))
    return raw


def argument(name: str, convert: Callable[[Any], T], value: object) -> T:
    try:
        return convert(value)
    except Error as error:
        raise failure(error.status.value, f"{name}: {error}", error.code) from None
    except TypeError as error:
        raise TypeError(f"{name}: {error}") from None


def optional_text(raw: bytes | None) -> str | None:
    return readable(raw) or None


def decode(raw: bytes) -> str:
    """Undoes `encode`. Unlike os.fsdecode on Windows, it cannot fail."""
    return raw.decode(sys.getfilesystemencoding(), "surrogateescape")


def to_path(raw: bytes) -> Path:
    from pathlib import Path  # which takes longer to import than this package

    return Path(decode(raw))


def items(at: Callable[..., T | None], *arguments: object) -> Iterator[T]:
    """What an _at function gives, up to its NULL."""
    index = 0
    while (item := at(*arguments, index)) is not None:
        yield item
        index += 1


def structs(
    kind: type[S], get: Callable[..., int], handle: object, count: int = sys.maxsize
) -> Iterator[S]:
    """What a _get_ function gives, up to `count` or the last."""
    for index in range(count):
        raw = kind()
        if get(handle, index, raw):
            break
        yield raw


def json_of(to_json: Callable[..., int], handle: object) -> str:
    json = Owned(c.accel_string_free)
    call(to_json, handle, json)
    return readable(ctypes.string_at(json))
