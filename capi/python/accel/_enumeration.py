"""The base of the enumerations. The enum module is slow to import, and has no room for more."""

from __future__ import annotations

import ctypes

from . import _native as c
from ._convert import spelling
from ._errors import call, readable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar, TypeVar

    from typing_extensions import Self

    E = TypeVar("E", bound="Enumeration")

_members: dict[tuple[int, int], Any] = {}
_values: dict[tuple[int, str], int] = {}


class Enumeration(str):
    """A string, the library's name for a value, which is ordered by that value.

    Calling the class reads a name in any letter case, from anything that prints as one.
    """

    __slots__ = ()
    _tag: ClassVar[int]

    def __new__(cls, name: object) -> Self:
        if isinstance(name, cls):
            return name
        value = ctypes.c_int32()
        call(c.accel_enum_parse, cls._tag, spelling(name), value)
        return cls._of(value.value)

    @classmethod
    def _of(cls, value: int) -> Self:
        member: Self | None = _members.get((cls._tag, value))
        if member is None:
            name = readable(c.accel_enum_name(cls._tag, value)) or str(value)
            _values[cls._tag, name] = value
            member = _members.setdefault((cls._tag, value), str.__new__(cls, name))
        return member

    @classmethod
    def _number(cls, name: object) -> int:
        return cls(name).value

    @classmethod
    def all(cls) -> tuple[Self, ...]:
        """Every value that the library knows, in order."""
        first = last = 0 if c.accel_enum_name(cls._tag, 0) else 1
        while c.accel_enum_name(cls._tag, last):
            last += 1
        return tuple(map(cls._of, range(first, last)))

    @property
    def value(self) -> int:
        """Its number in accel.h."""
        return _values[self._tag, self]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"

    def __reduce__(self) -> tuple[object, ...]:
        return self._of, (self.value,)

    def __lt__(self, other: str) -> bool:
        return self.value < self._number(other)

    def __le__(self, other: str) -> bool:
        return self.value <= self._number(other)

    def __gt__(self, other: str) -> bool:
        return self.value > self._number(other)

    def __ge__(self, other: str) -> bool:
        return self.value >= self._number(other)


class Member:
    """A constant of an enumeration. The library is asked for its name on first use."""

    def __init__(self, value: int) -> None:
        self._value = value

    def __get__(self, instance: object, owner: type[E]) -> E:
        return owner._of(self._value)
