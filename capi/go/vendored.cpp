//go:build accel_vendored

// cgo compiles only the files in the package's own folder.
#include <accel.cpp>
