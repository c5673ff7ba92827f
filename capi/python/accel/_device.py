"""What a device is, and what it can do."""

from __future__ import annotations

import ctypes

from . import _native as c
from ._arch import ComputeCapability, feature_names
from ._convert import encode, flag, json_of, optional_text, whole
from ._enums import Backend, DeviceType, Dtype, Level, Property
from ._errors import call, readable
from ._record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._system import System


class Device(Record):
    """One device as one API sees it. Sizes are bytes, rates are per second, and None is unknown.

    It prints as its id. Two are equal if they have the same id, name, UUID and PCI address.
    """

    id: str  #: "cuda:0"
    name: str | None  #: as the driver gave it: escape it before it reaches a terminal
    backend: Backend
    index: int  #: the API's own ordinal, for cudaSetDevice or hipSetDevice
    type: DeviceType
    type_index: int  #: the N of "gpu:N"
    usable: bool
    integrated: bool  #: a GPU that is part of the processor
    unified_memory: bool  #: its memory is the host's
    vendor: str | None  #: "nvidia"
    generation: str | None  #: "Ada Lovelace"
    uuid: str | None
    pci: str | None  #: "0000:01:00.0"
    driver: str | None  #: an OpenCL or Vulkan driver's name and version
    driver_model: str | None  #: "wddm" or "tcc", for CUDA on Windows
    same_as: Device | None  #: the first handle of this physical device, if not this one
    compute_capability: ComputeCapability | None
    arch: str | None  #: "sm_89" or "gfx90a"
    effective_arch: str | None  #: what code is matched against: `arch`, but for an override
    gfx_target: str | None  #: HIP's, with its known settings: "gfx90a:sramecc+:xnack-"
    clock_mhz: int | None
    compute_units: int | None
    cores: int | None  #: CUDA cores, stream processors, or the machine's physical cores
    tensor_cores: int | None  #: None if it has none too: the feature "tensor-cores" tells
    total_memory: int | None
    free_memory: int | None  #: at discovery; for a GPU, only with query_free_memory
    peak_fp32_flops: int | None
    peak_bandwidth: int | None
    local_cpus: str | None  #: those nearest to a GPU, with topology: "0-23,48-71"
    system: System
    _address: int

    @property
    def _as_parameter_(self) -> int | None:
        # A finalizer in a cycle may run after the system's. The library takes NULL safely.
        return self.system._as_parameter_ and self._address

    def choose_dtype(self, preferred: object, *, keep_range: bool = False) -> Dtype:
        """`preferred` if the device runs it at full rate, else the nearest dtype that it does.

        With `keep_range` it never steps from bf16 to fp16, which overflows at 65,504. fp64 is
        never narrowed: where it is absent, the error's code is "unsupported".
        """
        flags, chosen = flag(keep_range) * c.ACCEL_CHOOSE_KEEP_RANGE, ctypes.c_int32()
        call(c.accel_device_choose_dtype, self, Dtype._number(preferred), flags, chosen)
        return Dtype._of(chosen.value)

    def dtype_level(self, dtype: object) -> Level:
        """How well it does the dtype. Better levels compare greater, and UNKNOWN is the lowest."""
        return Level._of(c.accel_device_dtype_level(self, Dtype._number(dtype)))

    def dtype_caveat(self, dtype: object) -> str | None:
        """Why the level or the speed is lower than its architecture promises."""
        return optional_text(c.accel_device_dtype_caveat(self, Dtype._number(dtype)))

    @property
    def supports_fp64(self) -> bool:
        """At any speed. The others of these mean at full rate."""
        return c.accel_device_supports_fp64(self)

    @property
    def supports_fp16(self) -> bool:
        return c.accel_device_supports_fp16(self)

    @property
    def supports_bf16(self) -> bool:
        return c.accel_device_supports_bf16(self)

    @property
    def supports_fp8(self) -> bool:
        return c.accel_device_supports_fp8(self)

    @property
    def supports_int8_tensor_cores(self) -> bool:
        return c.accel_device_supports_int8_tensor_cores(self)

    def supports_sub_group_size(self, size: int) -> bool:
        return c.accel_device_supports_sub_group_size(self, whole(size))

    def has_feature(self, feature: str) -> bool:
        """True only for what the device is known to have."""
        return c.accel_device_has_feature(self, encode(feature))

    @property
    def features(self) -> frozenset[str]:
        return frozenset(filter(self.has_feature, feature_names()))

    @property
    def properties(self) -> dict[str, int]:
        """A new dictionary of each Property that is known, such as "max_work_group_size"."""
        value = ctypes.c_uint64()
        return {
            key: value.value
            for key in Property.all()
            if c.accel_device_get_property(self, key.value, value)
        }

    def to_json(self) -> str:
        """The device as it stands in a snapshot."""
        return json_of(c.accel_device_to_json, self)

    def _key(self) -> tuple[object, ...]:
        return self.id, self.name, self.uuid, self.pci

    def _public(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("id", "name", "arch", "total_memory")}

    def __str__(self) -> str:
        return self.id

    def __reduce__(self) -> tuple[object, ...]:
        return self.system.find, (self.id,)


def read_device(system: System, address: int) -> Device:
    raw = c.accel_device_properties()
    c.accel_device_get_properties(address, raw)
    return Device(
        id=readable(raw.id),
        name=optional_text(raw.name),
        backend=Backend._of(raw.backend),
        index=raw.index,
        type=DeviceType._of(raw.type),
        type_index=raw.type_index,
        usable=bool(raw.usable),
        integrated=bool(raw.integrated),
        unified_memory=bool(raw.unified_memory),
        vendor=optional_text(raw.vendor),
        generation=optional_text(raw.generation),
        uuid=optional_text(raw.uuid),
        pci=optional_text(raw.pci),
        driver=optional_text(raw.driver),
        driver_model=optional_text(raw.driver_model),
        same_as=system._optional_device(raw.same_as),
        compute_capability=ComputeCapability._known(raw.compute_capability),
        arch=optional_text(raw.arch),
        effective_arch=optional_text(raw.effective_arch),
        gfx_target=optional_text(raw.gfx_target),
        clock_mhz=raw.clock_mhz or None,
        compute_units=raw.compute_units or None,
        cores=raw.cores or None,
        tensor_cores=raw.tensor_cores or None,
        total_memory=raw.total_memory or None,
        free_memory=raw.free_memory or None,
        peak_fp32_flops=raw.peak_fp32_flops or None,
        peak_bandwidth=raw.peak_bandwidth or None,
        local_cpus=optional_text(raw.local_cpus),
        system=system._holder_of(raw.backend),
        _address=address,
    )
