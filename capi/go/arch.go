package accel

// #include <accel/accel.h>
import "C"

import "fmt"

// CUDAVersion is CUDA's own number for a version: 12080 is 12.8.
type CUDAVersion uint32

// ParseCUDAVersion reads "12.8", "12.8.1" or "cu128".
func ParseCUDAVersion(text string) (CUDAVersion, error) {
	version, err := parse(text, func(raw *C.char, out *C.uint32_t, e **C.accel_error) C.accel_status {
		return C.accel_parse_cuda_version(raw, out, e)
	})
	return CUDAVersion(version), err
}

func (v CUDAVersion) Major() int     { return int(v / 1000) }
func (v CUDAVersion) Minor() int     { return int(v % 1000 / 10) }
func (v CUDAVersion) String() string { return fmt.Sprintf("%d.%d", v.Major(), v.Minor()) }

// ComputeCapability is one number: 89 is 8.9. Its questions need no GPU.
type ComputeCapability uint32

// ParseComputeCapability reads "8.9", "89" or "sm_89".
func ParseComputeCapability(text string) (ComputeCapability, error) {
	number, err := parse(text, func(raw *C.char, out *C.uint32_t, e **C.accel_error) C.accel_status {
		return C.accel_parse_compute_capability(raw, out, e)
	})
	return ComputeCapability(number), err
}

func (c ComputeCapability) Major() int     { return int(c / 10) }
func (c ComputeCapability) Minor() int     { return int(c % 10) }
func (c ComputeCapability) String() string { return fmt.Sprintf("%d.%d", c.Major(), c.Minor()) }

// Arch is what the GPUs of one architecture have in common. For AMD an SM is a compute unit.
type Arch struct {
	Name             string // "sm_89" or "gfx90a"
	Generation       string // "" for a capability that the library does not know
	CoresPerSM       int
	TensorCoresPerSM int
	FirstToolkit     CUDAVersion // the oldest that can target it
	LastToolkit      CUDAVersion // the newest; 0 until one has dropped it
	Tegra            bool
	Dtypes           map[Dtype]Level
	Features         []string

	Backend           Backend // the API that builds for it
	ComputeCapability ComputeCapability
	GenericTarget     string // AMD's generic target whose code it runs too
}

func newArch(raw cArchProperties, level func(C.accel_dtype) C.accel_level, has func(*C.char) C.bool) Arch {
	arch := Arch{
		Name:              C.GoString(&raw.name[0]),
		Generation:        C.GoString(raw.generation),
		CoresPerSM:        int(raw.cores_per_sm),
		TensorCoresPerSM:  int(raw.tensor_cores_per_sm),
		FirstToolkit:      CUDAVersion(raw.first_toolkit),
		LastToolkit:       CUDAVersion(raw.last_toolkit),
		Tegra:             raw.tegra != 0,
		Dtypes:            map[Dtype]Level{},
		Features:          featuresWhere(has),
		Backend:           Backend(raw.backend),
		ComputeCapability: ComputeCapability(raw.compute_capability),
		GenericTarget:     C.GoString(raw.generic_target),
	}
	for _, dtype := range Dtypes() {
		arch.Dtypes[dtype] = Level(level(C.accel_dtype(dtype)))
	}
	return arch
}

// DescribeArch takes the name of any vendor's architecture: "8.9", "sm_89" or "gfx90a".
func DescribeArch(name string) (Arch, error) {
	var args arguments
	defer args.free()
	rawName := args.text(name)
	raw, err := callWith(&args, cArchProperties{struct_size: C.sizeof_accel_arch_properties},
		func(out *cArchProperties, e **C.accel_error) C.accel_status {
			return C.accel_arch_describe(rawName, out, e)
		})
	if err != nil {
		return Arch{}, err
	}
	return newArch(raw,
		func(dtype C.accel_dtype) C.accel_level { return C.accel_arch_named_dtype_level(rawName, dtype) },
		func(feature *C.char) C.bool { return C.accel_arch_named_has_feature(rawName, feature) }), nil
}

// Arch fails for a number that cannot be a compute capability.
func (c ComputeCapability) Arch() (Arch, error) {
	number := C.uint32_t(c)
	raw, err := call(cArchProperties{struct_size: C.sizeof_accel_arch_properties},
		func(out *cArchProperties, _ **C.accel_error) C.accel_status {
			return C.accel_arch_get_properties(number, out)
		})
	if err != nil {
		return Arch{}, err
	}
	return newArch(raw,
		func(dtype C.accel_dtype) C.accel_level { return C.accel_arch_dtype_level(number, dtype) },
		func(feature *C.char) C.bool { return C.accel_arch_has_feature(number, feature) }), nil
}

// AtLeast reports whether it is major.minor or later.
func (c ComputeCapability) AtLeast(major, minor uint32) bool {
	return bool(C.accel_arch_at_least(C.uint32_t(c), C.uint32_t(major), C.uint32_t(minor)))
}

// SupportsToolkit reports whether that CUDA version is known to compile for it.
func (c ComputeCapability) SupportsToolkit(toolkit CUDAVersion) bool {
	return bool(C.accel_arch_supports_toolkit(C.uint32_t(c), C.uint32_t(toolkit)))
}

// IsModel reports whether a GPU with this capability and name is a model such as "RTX 2000 Ada".
func (c ComputeCapability) IsModel(name, model string) bool {
	var args arguments
	defer args.free()
	rawName, rawModel := args.text(name), args.text(model)
	return args.err == nil && bool(C.accel_arch_is_model(C.uint32_t(c), rawName, rawModel))
}
