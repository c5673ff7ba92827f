package accel

// #include <accel/accel.h>
import "C"

// A newer library may return values that have no constant here. They are safe to print, and to
// pass back. Where an enumeration has no constant for zero, zero means "not given".

// Status is the kind of a failure. Test for one with errors.Is.
type Status int32

const (
	ErrInvalidArgument Status = 1 // the call cannot be right on any machine
	ErrNotFound        Status = 2 // a good question, but this system has no such device
	ErrUnsupported     Status = 3 // the device has nothing to stand in for the dtype
	ErrMalformed       Status = 4 // a snapshot or binary is corrupt, or past a limit
	ErrIO              Status = 5 // a file cannot be read
	ErrHelper          Status = 6 // the helper for isolated discovery cannot be started
	ErrOutOfMemory     Status = 7
	ErrInternal        Status = 8
)

func (s Status) String() string { return enumName(C.ACCEL_ENUM_STATUS, s) }

// Backend is the API through which a device is seen.
type Backend int32

const (
	BackendCUDA   Backend = 1
	BackendCPU    Backend = 2
	BackendOpenCL Backend = 3
	BackendVulkan Backend = 4
)

func (b Backend) String() string { return enumName(C.ACCEL_ENUM_BACKEND, b) }

// ParseBackend reads a name in any letter case.
func ParseBackend(name string) (Backend, error) {
	return parseEnum[Backend](C.ACCEL_ENUM_BACKEND, name)
}

// Backends lists those that the loaded library knows.
func Backends() []Backend { return enumValues[Backend](C.ACCEL_ENUM_BACKEND) }

// DeviceType is what kind of hardware a device is.
type DeviceType int32

const (
	DeviceTypeGPU         DeviceType = 1
	DeviceTypeCPU         DeviceType = 2 // the host, and software renderers
	DeviceTypeAccelerator DeviceType = 3
)

func (d DeviceType) String() string { return enumName(C.ACCEL_ENUM_DEVICE_TYPE, d) }

// ParseDeviceType reads a name in any letter case.
func ParseDeviceType(name string) (DeviceType, error) {
	return parseEnum[DeviceType](C.ACCEL_ENUM_DEVICE_TYPE, name)
}

// DeviceTypes lists those that the loaded library knows.
func DeviceTypes() []DeviceType { return enumValues[DeviceType](C.ACCEL_ENUM_DEVICE_TYPE) }

// Dtype is a number format.
type Dtype int32

const (
	DtypeFP64 Dtype = 1
	DtypeFP32 Dtype = 2
	DtypeTF32 Dtype = 3
	DtypeFP16 Dtype = 4
	DtypeBF16 Dtype = 5
	DtypeFP8  Dtype = 6
	DtypeFP6  Dtype = 7
	DtypeFP4  Dtype = 8
	DtypeInt8 Dtype = 9
	DtypeInt4 Dtype = 10
)

func (d Dtype) String() string { return enumName(C.ACCEL_ENUM_DTYPE, d) }

// ParseDtype reads a name in any letter case, or a spelling such as "half" or "torch.bfloat16".
func ParseDtype(name string) (Dtype, error) {
	return parseEnum[Dtype](C.ACCEL_ENUM_DTYPE, name)
}

// Dtypes lists those that the loaded library knows.
func Dtypes() []Dtype { return enumValues[Dtype](C.ACCEL_ENUM_DTYPE) }

// Level is how well a device does a dtype. Better levels compare greater.
type Level int32

const (
	LevelUnknown Level = 0
	LevelNone    Level = 1 // no arithmetic in this type
	LevelSlow    Level = 2 // far below the fp32 rate, or on a model that misbehaves with it
	LevelNative  Level = 3 // full-rate arithmetic
	LevelMatrix  Level = 4 // tensor cores or matrix units too
)

func (l Level) String() string { return enumName(C.ACCEL_ENUM_LEVEL, l) }

// ParseLevel reads a name in any letter case.
func ParseLevel(name string) (Level, error) {
	return parseEnum[Level](C.ACCEL_ENUM_LEVEL, name)
}

// Property is a numeric property. Sizes are bytes. In CUDA's words a work group is a block, a
// sub-group a warp, a compute unit an SM, and local memory shared memory.
type Property int32

const (
	PropertyComputeUnits         Property = 1 // for the host: the threads that this process may use
	PropertyClockMHz             Property = 2
	PropertyMemoryClockMHz       Property = 3
	PropertyBusBits              Property = 4
	PropertyFP64Ratio            Property = 5 // how many times faster fp32 is than fp64
	PropertyMachineComputeUnits  Property = 6 // the host's, before affinity and cgroups
	PropertyMachineMemory        Property = 7 // the host's, before cgroups
	PropertyPlatformIndex        Property = 8 // the place in clGetPlatformIDs
	PropertyIndexInPlatform      Property = 9 // the place in clGetDeviceIDs, for all types
	PropertyGlobalMemory         Property = 10
	PropertyLocalMemory          Property = 11 // for one work group
	PropertyConstantMemory       Property = 12
	PropertyMaxAllocation        Property = 13
	PropertyBaseAddressAlignment Property = 14
	PropertyCacheLineSize        Property = 15
	PropertyCacheSize            Property = 16 // the last level
	PropertyL1CacheSize          Property = 17
	PropertyL2CacheSize          Property = 18
	PropertyL3CacheSize          Property = 19
	PropertyMaxWorkGroupSize     Property = 20
	PropertyMaxWorkGroupSizeX    Property = 21
	PropertyMaxWorkGroupSizeY    Property = 22
	PropertyMaxWorkGroupSizeZ    Property = 23
	PropertyMaxGridSizeX         Property = 24 // in work groups
	PropertyMaxGridSizeY         Property = 25
	PropertyMaxGridSizeZ         Property = 26
	PropertyMaxSubGroups         Property = 27 // in one work group
	PropertyMaxSubGroupSize      Property = 28
	PropertyMaxThreadsPerSM      Property = 29
	PropertyMaxBlocksPerSM       Property = 30
	PropertyMaxRegistersPerBlock Property = 31
	PropertyMaxRegistersPerSM    Property = 32
	PropertyMaxSharedMemoryPerSM Property = 33
	PropertyMaxSharedMemoryOptIn Property = 34 // for one block whose kernel asks for it
)

func (p Property) String() string { return enumName(C.ACCEL_ENUM_PROPERTY, p) }

// ParseProperty reads a name in any letter case.
func ParseProperty(name string) (Property, error) {
	return parseEnum[Property](C.ACCEL_ENUM_PROPERTY, name)
}

// Properties lists those that the loaded library knows.
func Properties() []Property { return enumValues[Property](C.ACCEL_ENUM_PROPERTY) }

// Isolation is where the drivers are asked.
type Isolation int32

const (
	IsolationNone    Isolation = 0 // load the drivers in this process
	IsolationProcess Isolation = 1 // ask each driver in a helper process, under a deadline
)

func (i Isolation) String() string { return enumName(C.ACCEL_ENUM_ISOLATION, i) }

// ParseIsolation reads a name in any letter case.
func ParseIsolation(name string) (Isolation, error) {
	return parseEnum[Isolation](C.ACCEL_ENUM_ISOLATION, name)
}

// Origin is where a system's facts came from.
type Origin int32

const (
	OriginLive     Origin = 1
	OriginSnapshot Origin = 2
	OriginCache    Origin = 3
)

func (o Origin) String() string { return enumName(C.ACCEL_ENUM_ORIGIN, o) }

// ParseOrigin reads a name in any letter case.
func ParseOrigin(name string) (Origin, error) {
	return parseEnum[Origin](C.ACCEL_ENUM_ORIGIN, name)
}

// Severity is how much a finding matters.
type Severity int32

const (
	SeverityInfo    Severity = 1
	SeverityWarning Severity = 2
	SeverityError   Severity = 3
)

func (s Severity) String() string { return enumName(C.ACCEL_ENUM_SEVERITY, s) }

// ParseSeverity reads a name in any letter case.
func ParseSeverity(name string) (Severity, error) {
	return parseEnum[Severity](C.ACCEL_ENUM_SEVERITY, name)
}

// Preference is what ranks the devices that meet the requirements.
type Preference int32

const (
	PreferenceSpeed     Preference = 1 // the geometric mean of the next two
	PreferenceCompute   Preference = 2 // peak throughput in the required dtype, else in fp32
	PreferenceBandwidth Preference = 3 // peak memory bandwidth
	PreferenceCapacity  Preference = 4 // free memory if every candidate's is known, else total
	PreferenceOrder     Preference = 5 // the order of `among`, else of discovery
)

func (p Preference) String() string { return enumName(C.ACCEL_ENUM_PREFERENCE, p) }

// ParsePreference reads a name in any letter case.
func ParsePreference(name string) (Preference, error) {
	return parseEnum[Preference](C.ACCEL_ENUM_PREFERENCE, name)
}

// Verdict is whether and how a build runs on a GPU.
type Verdict int32

const (
	VerdictNo      Verdict = 1
	VerdictPartial Verdict = 2 // only some modules can load: normal for tuned libraries
	VerdictJIT     Verdict = 3 // the driver compiles PTX at first use
	VerdictNative  Verdict = 4
)

func (v Verdict) String() string { return enumName(C.ACCEL_ENUM_VERDICT, v) }

// ParseVerdict reads a name in any letter case.
func ParseVerdict(name string) (Verdict, error) {
	return parseEnum[Verdict](C.ACCEL_ENUM_VERDICT, name)
}
