//go:build accel_vendored

package accel

// #cgo CPPFLAGS: -DACCEL_STATIC -I${SRCDIR}/../../include
// #cgo CXXFLAGS: -std=c++20 -Os -g0 -fvisibility=hidden
// #cgo CXXFLAGS: -I${SRCDIR}/../../capi/amalgam -I${SRCDIR}/../../src -I${SRCDIR}/../../third_party
// #cgo linux LDFLAGS: -ldl
// #cgo windows LDFLAGS: -static-libgcc -Wl,-Bstatic -lstdc++ -lpthread -Wl,-Bdynamic -static-libstdc++
import "C"
