// Package accel says which compute devices are here, what each can do, and which to use. It is a
// binding to libaccel. The packaged module compiles the library into the program, and so does a
// checkout under the build tag accel_vendored. Otherwise it finds an installed one through
// pkg-config, or on Windows through CGO_CFLAGS and CGO_LDFLAGS.
//
// Answers are plain Go values, copied out of the library, so they stay valid after
// [System.Close]. Methods that need the library then return [ErrClosed]. Every function and
// method may be called from any goroutine. Zero means the default going in, and unknown coming
// out. Names from drivers are passed on as they came: escape them before they reach a terminal.
package accel

// #include <accel/accel.h>
import "C"

import "os"

// Version is that of the loaded library, such as "1.0.0".
func Version() string { return C.GoString(C.accel_version()) }

// VersionAtLeast reports whether the loaded library has all that this version has.
func VersionAtLeast(major, minor, patch uint8) bool {
	version := C.uint32_t(major)*1000000 + C.uint32_t(minor)*1000 + C.uint32_t(patch)
	return bool(C.accel_version_at_least(version))
}

// HelperMain lets this program be its own helper, so that isolated discovery needs no accel-probe.
// Call it first in main. In an ordinary run it returns at once. In a run that discovery started it
// does the helper's job, and never returns.
func HelperMain() {
	var args arguments
	defer args.free()
	argv := make([]*C.char, len(os.Args)+1)
	for i, word := range os.Args {
		argv[i] = args.text(word)
	}
	C.accel_helper_main(C.int32_t(len(os.Args)), &argv[0])
}

// ParseSize reads "12GB" (powers of 1000) or "6 GiB" (powers of 1024) as bytes.
func ParseSize(size string) (uint64, error) {
	bytes, err := parse(size, func(text *C.char, out *C.uint64_t, e **C.accel_error) C.accel_status {
		return C.accel_parse_size(text, out, e)
	})
	return uint64(bytes), err
}
