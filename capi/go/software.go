package accel

// #include <accel/accel.h>
import "C"

import "time"

// CUDARuntime describes a libcudart.
type CUDARuntime struct {
	Path    string // "" if there is none
	Version CUDAVersion
}

// QueryCUDARuntime finds the libcudart that this process has loaded, else one that it can load,
// which then stays loaded. Having none is not an error.
func QueryCUDARuntime() (CUDARuntime, error) {
	raw, err := call(cCUDARuntime{struct_size: C.sizeof_accel_cuda_runtime},
		func(out *cCUDARuntime, e **C.accel_error) C.accel_status {
			return C.accel_query_cuda_runtime(out, e)
		})
	return CUDARuntime{C.GoString(&raw.path[0]), CUDAVersion(raw.version)}, err
}

// Triton says whether Triton can be used.
type Triton struct {
	Available bool
	Code      string // stable: "available", or why not, such as "not-installed"
	Version   string
	Message   string
}

// QueryTriton asks a Python interpreter ("": the one on PATH) whether it can import Triton, and
// waits at most timeout (0: 30 seconds). Not having Triton is not an error.
func (s *System) QueryTriton(python string, timeout time.Duration) (Triton, error) {
	var args arguments
	defer args.free()
	path, milliseconds := args.optional(python), args.duration(timeout, time.Millisecond)
	raw, err := borrow(s.handle, func(system *C.accel_system) (cTriton, error) {
		return callWith(&args, cTriton{struct_size: C.sizeof_accel_triton},
			func(out *cTriton, e **C.accel_error) C.accel_status {
				return C.accel_query_triton(system, path, milliseconds, out, e)
			})
	})
	return Triton{
		Available: raw.available != 0,
		Code:      C.GoString(raw.code),
		Version:   C.GoString(&raw.version[0]),
		Message:   C.GoString(&raw.message[0]),
	}, err
}
