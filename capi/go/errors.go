package accel

// #include <accel/accel.h>
import "C"

import "errors"

// ErrClosed is returned by the methods of a closed system, and of its devices.
var ErrClosed = errors.New("accel: the system is closed")

// Error is a failure, with a sentence that names its cause. It wraps its Status:
//
//	if errors.Is(err, accel.ErrNotFound) { ... }
type Error struct {
	Status  Status
	Message string
}

// Unmet is a failure of [System.Require] whose cause has a code beyond its status. It wraps the Error.
type Unmet struct {
	Code  string // a finding's or a candidate's, such as "cuda-driver-missing"
	Cause *Error
}

func (u *Unmet) Error() string { return u.Cause.Error() }
func (u *Unmet) Unwrap() error { return u.Cause }

func (e *Error) Error() string { return "accel: " + e.Message }
func (e *Error) Unwrap() error { return e.Status }
func (s Status) Error() string { return "accel: " + s.String() }

// call makes a call that writes a T and reports through an accel_error.
func call[T any](value T, function func(*T, **C.accel_error) C.accel_status) (T, error) {
	var failure *C.accel_error
	status := function(&value, &failure)
	if status == C.ACCEL_OK {
		return value, nil
	}
	defer C.accel_error_free(failure)
	message := C.GoString(C.accel_error_message(failure))
	if message == "" {
		message = Status(status).String()
	}
	var zero T
	cause := &Error{Status(status), message}
	if code := C.GoString(C.accel_error_code(failure)); code != "" && code != cause.Status.String() {
		return zero, &Unmet{code, cause}
	}
	return zero, cause
}
