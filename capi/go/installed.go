//go:build !accel_vendored

package accel

// #cgo !windows pkg-config: accel
// #cgo windows LDFLAGS: -laccel
import "C"
