package accel

// #include <accel/accel.h>
import "C"

import (
	"time"
	"unsafe"
)

// Options says how to discover. A nil *Options is the zero value: CUDA and the CPU, asked in this
// process, with no cache.
type Options struct {
	Backends          []Backend // the CPU is always there
	AllBackends       bool
	Isolation         Isolation
	Timeout           time.Duration // for all the helpers; default 30 s; invalid without isolation
	MaxAge            time.Duration // answer from the cache if its entry is younger than this
	QueryFreeMemory   bool          // it can wake a sleeping GPU
	Diagnose          bool          // look beyond the driver, so that findings name the real cause
	IgnoreEnvironment bool          // refuse ACCEL_SNAPSHOT, ACCEL_DEVICE and the ACCEL_*_LIBRARY variables
	HelperPath        string        // accel-probe, in place of the one installed with the library
	Topology          bool          // find each GPU's NUMA node and local CPUs, and the links between the GPUs

	// Quick reads CUDA's devices from NVML, with no cuInit, where the answer must be the driver's
	// own. Clocks and compute peaks are then unknown, and nothing proves that cuInit will succeed.
	Quick bool
}

func mask(args *arguments, backends []Backend) (bits C.uint32_t) {
	for _, backend := range backends {
		if backend < 1 || int(backend) > len(Backends()) {
			args.refuse("%d is not a backend", backend)
		}
		bits |= 1 << uint32(backend)
	}
	return bits
}

func (o *Options) raw(args *arguments) *cOptions {
	if o == nil {
		return nil
	}
	backends := flag(o.AllBackends, C.ACCEL_ALL_BACKENDS) | mask(args, o.Backends)
	return &cOptions{
		struct_size:        C.sizeof_accel_options,
		backends:           backends,
		isolation:          C.accel_isolation(o.Isolation),
		timeout_ms:         args.duration(o.Timeout, time.Millisecond),
		max_age_seconds:    args.duration(o.MaxAge, time.Second),
		query_free_memory:  flag(o.QueryFreeMemory, 1),
		diagnose:           flag(o.Diagnose, 1),
		ignore_environment: flag(o.IgnoreEnvironment, 1),
		helper_path:        args.optional(o.HelperPath),
		quick:              flag(o.Quick, 1),
		topology:           flag(o.Topology, 1),
	}
}

// Discover finds the devices. Having no GPU, or a broken driver, is not an error: the system then
// holds the CPU and a finding that says why.
func Discover(options *Options) (*System, error) {
	var args arguments
	defer args.free()
	raw := options.raw(&args)
	return open(&args, func(out **C.accel_system, e **C.accel_error) C.accel_status {
		return C.accel_discover(raw, out, e)
	})
}

// DiscoverFor is Discover, but it also asks for what a selection with these requirements needs:
// free memory, topology and, unless the options name them, backends.
func DiscoverFor(needs Requirements, options *Options) (*System, error) {
	var args arguments
	defer args.free()
	rawNeeds, raw := needs.raw(&args), options.raw(&args)
	return open(&args, func(out **C.accel_system, e **C.accel_error) C.accel_status {
		return C.accel_discover_for(raw, rawNeeds, out, e)
	})
}

// Default returns a view of the process-wide system, which is discovered on first use and shared
// with the process's other users of libaccel. Closing it closes only this view. It fails only
// when memory runs out.
//
// It holds only CUDA's devices and the CPU, but a question that names another backend is answered
// by DefaultWith for that backend.
func Default() (*System, error) {
	s, err := view(C.accel_default_system())
	if err == nil {
		s.isDefault = true
	}
	return s, err
}

// DefaultWith returns a view of the process-wide system that asks these backends beside CUDA.
func DefaultWith(backends ...Backend) (*System, error) {
	var args arguments
	bits := mask(&args, backends)
	if args.err != nil {
		return nil, args.err
	}
	if bits&^(1<<BackendCUDA|1<<BackendCPU) == 0 {
		return Default()
	}
	return view(C.accel_default_system_with(bits))
}

func view(raw *C.accel_system) (*System, error) {
	if raw == nil {
		return nil, &Error{ErrOutOfMemory, ErrOutOfMemory.String()}
	}
	return newSystem(raw, nil), nil
}

// BackendsNamed returns those that a system must have asked, to answer for these requirements and
// builds.
func BackendsNamed(needs Requirements, builds ...Build) ([]Backend, error) {
	var args arguments
	defer args.free()
	rawNeeds, array := needs.raw(&args), rawBuilds(&args, builds)
	bits, err := callWith(&args, 0, func(out *C.uint32_t, e **C.accel_error) C.accel_status {
		return C.accel_backends_named(rawNeeds, &array[0], C.size_t(len(builds)), out, e)
	})
	var named []Backend
	for _, backend := range Backends() {
		if bits&(1<<uint32(backend)) != 0 {
			named = append(named, backend)
		}
	}
	return named, err
}

// lookingAt returns the system that the library would answer from, since only that one knows the
// devices in the answer. Errors are left to the question itself, which meets them again.
func (s *System) lookingAt(needs Requirements, builds ...Build) *System {
	if !s.isDefault {
		return s
	}
	wider, err := borrow(s.handle, func(*C.accel_system) (*System, error) {
		named, err := BackendsNamed(needs, builds...)
		for _, backend := range named {
			if backend != BackendCUDA && backend != BackendCPU {
				return DefaultWith(named...)
			}
		}
		return s, err
	})
	if err != nil {
		return s
	}
	return wider
}

// LoadSnapshot reads a snapshot from a file. Of the options, only the backends (by default all)
// and IgnoreEnvironment count.
func LoadSnapshot(path string, options *Options) (*System, error) {
	var args arguments
	defer args.free()
	rawPath, raw := args.text(path), options.raw(&args)
	return open(&args, func(out **C.accel_system, e **C.accel_error) C.accel_status {
		return C.accel_load_snapshot(rawPath, raw, out, e)
	})
}

// ParseSnapshot is LoadSnapshot from memory: the way to mock a machine in a test.
func ParseSnapshot(json []byte, options *Options) (*System, error) {
	var args arguments
	defer args.free()
	raw := options.raw(&args)
	start := new(C.char)
	if len(json) > 0 {
		start = (*C.char)(unsafe.Pointer(&json[0]))
	}
	return open(&args, func(out **C.accel_system, e **C.accel_error) C.accel_status {
		return C.accel_parse_snapshot(start, C.size_t(len(json)), raw, out, e)
	})
}

func open(args *arguments, function func(**C.accel_system, **C.accel_error) C.accel_status) (*System, error) {
	raw, err := callWith(args, nil, function)
	if err != nil {
		return nil, err
	}
	return newSystem(raw, func() { C.accel_system_free(raw) }), nil
}
