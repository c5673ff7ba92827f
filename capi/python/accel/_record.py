"""Immutable values. They stand in for frozen dataclasses, which are slow to import."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from typing_extensions import Self, dataclass_transform
else:

    def dataclass_transform(**_):
        return lambda cls: cls


class Immutable:
    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"cannot set {name}: a {type(self).__name__} is immutable")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"cannot delete {name}: a {type(self).__name__} is immutable")

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Record(Immutable):
    """It is shown, compared and hashed by its public fields."""

    def __init__(self, **fields: object) -> None:
        vars(self).update(fields)

    def _public(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name[0] != "_"}

    def _key(self) -> tuple[object, ...]:
        return tuple(self._public().values())

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, type(self)) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        known = (f"{name}={value!r}" for name, value in self._public().items() if value is not None)
        return f"{type(self).__name__}({', '.join(known)})"
