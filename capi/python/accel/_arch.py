"""Architectures, compute capabilities and CUDA versions. These need no GPU."""

from __future__ import annotations

import ctypes

from . import _native as c
from ._convert import encode, items, optional_text, spelling, whole
from ._enums import Backend, Dtype, Level
from ._errors import call, failure, readable
from ._record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import ClassVar, Union

    from typing_extensions import Self

    AnyVersion = Union[str, float, tuple[int, int]]


class _Version(tuple[int, int]):
    __slots__ = ()
    _parse: ClassVar[Callable[..., int]]
    _units: ClassVar[tuple[int, int]]  # of the major and the minor, in the library's number

    def __new__(cls, version: AnyVersion) -> Self:
        number = ctypes.c_uint32()
        call(cls._parse, spelling(version), number)
        return cls._of(number.value)

    @classmethod
    def _of(cls, number: int) -> Self:
        major, rest = divmod(number, cls._units[0])
        return tuple.__new__(cls, (major, rest // cls._units[1]))

    @classmethod
    def _known(cls, number: int) -> Self | None:
        return cls._of(number) if number else None

    @classmethod
    def _number(cls, version: AnyVersion) -> int:
        return (version if isinstance(version, cls) else cls(version)).value

    @property
    def major(self) -> int:
        return self[0]

    @property
    def minor(self) -> int:
        return self[1]

    @property
    def value(self) -> int:
        """As one number: 89 for the capability 8.9, and 12080 for CUDA 12.8."""
        return self.major * self._units[0] + self.minor * self._units[1]

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"

    def __repr__(self) -> str:
        return f"{type(self).__name__}('{self}')"

    def __reduce__(self) -> tuple[object, ...]:
        return self._of, (self.value,)


class CudaVersion(_Version):
    """The tuple (major, minor), read from "12.8", "12.8.1", "cu128" or (12, 8)."""

    __slots__ = ()
    _parse = c.accel_parse_cuda_version
    _units = 1000, 10


class ComputeCapability(_Version):
    """The tuple (major, minor), read from "8.9", "sm_89", 89 or (8, 9)."""

    __slots__ = ()
    _parse = c.accel_parse_compute_capability
    _units = 10, 1

    @property
    def arch(self) -> Arch:
        raw = c.accel_arch_properties()
        if status := c.accel_arch_get_properties(self.value, raw):
            raise failure(status, f"{self} cannot be described")
        return _arch(raw)

    def at_least(self, major: int, minor: int = 0) -> bool:
        return c.accel_arch_at_least(self.value, whole(major), whole(minor))

    def dtype_level(self, dtype: object) -> Level:
        return Level._of(c.accel_arch_dtype_level(self.value, Dtype._number(dtype)))

    def has_feature(self, feature: str) -> bool:
        return c.accel_arch_has_feature(self.value, encode(feature))

    def supports_toolkit(self, toolkit: AnyVersion) -> bool:
        """Whether that CUDA version is known to compile for it."""
        return c.accel_arch_supports_toolkit(self.value, CudaVersion._number(toolkit))

    def is_model(self, name: str, model: str) -> bool:
        """Whether a GPU with this capability and name is a model such as "RTX 2000 Ada"."""
        return c.accel_arch_is_model(self.value, encode(name), encode(model))


class Arch(Record):
    """What the GPUs of one architecture have in common. For AMD an SM is a compute unit."""

    name: str  #: "sm_89" or "gfx90a"
    backend: Backend  #: the API that builds for it
    generation: str | None  #: "Ada Lovelace"
    compute_capability: ComputeCapability | None
    generic_target: str | None  #: AMD's, whose code it runs too: "gfx11-generic"
    cores_per_sm: int | None
    tensor_cores_per_sm: int | None
    first_toolkit: CudaVersion | None  #: the oldest that can target it
    last_toolkit: CudaVersion | None  #: the newest; None until one has dropped it
    tegra: bool

    @property
    def features(self) -> frozenset[str]:
        return frozenset(filter(self.has_feature, feature_names()))

    def has_feature(self, feature: str) -> bool:
        return c.accel_arch_named_has_feature(encode(self.name), encode(feature))

    def dtype_level(self, dtype: object) -> Level:
        return Level._of(c.accel_arch_named_dtype_level(encode(self.name), Dtype._number(dtype)))


def _arch(raw: c.accel_arch_properties) -> Arch:
    return Arch(
        name=readable(raw.name),
        backend=Backend._of(raw.backend),
        generation=optional_text(raw.generation),
        compute_capability=ComputeCapability._known(raw.compute_capability),
        generic_target=optional_text(raw.generic_target),
        cores_per_sm=raw.cores_per_sm or None,
        tensor_cores_per_sm=raw.tensor_cores_per_sm or None,
        first_toolkit=CudaVersion._known(raw.first_toolkit),
        last_toolkit=CudaVersion._known(raw.last_toolkit),
        tegra=bool(raw.tegra),
    )


def describe_arch(name: str | tuple[int, int]) -> Arch:
    """Any vendor's architecture, by its name: "8.9", "sm_89" or "gfx90a"."""
    raw = c.accel_arch_properties()
    call(c.accel_arch_describe, spelling(name), raw)
    return _arch(raw)


def feature_names() -> tuple[str, ...]:
    """Every feature that the library knows, the GPUs' ("tensor-cores") and the CPU's ("avx2")."""
    return tuple(map(readable, items(c.accel_feature_name)))
