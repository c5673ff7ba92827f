package accel

// #include <accel/accel.h>
import "C"

import "strconv"

// Features names every feature that the library knows, such as "tensor-cores" and "avx2".
func Features() []string {
	return featuresWhere(func(*C.char) C.bool { return true })
}

func featuresWhere(has func(*C.char) C.bool) (names []string) {
	for i := C.size_t(0); ; i++ {
		name := C.accel_feature_name(i)
		if name == nil {
			return names
		}
		if has(name) {
			names = append(names, C.GoString(name))
		}
	}
}

func enumName[E ~int32](enumeration C.accel_enum, value E) string {
	if name := C.accel_enum_name(enumeration, C.int32_t(value)); name != nil {
		return C.GoString(name)
	}
	return strconv.Itoa(int(value))
}

func enumValues[E ~int32](enumeration C.accel_enum) (values []E) {
	for value := C.int32_t(1); C.accel_enum_name(enumeration, value) != nil; value++ {
		values = append(values, E(value))
	}
	return values
}

func parseEnum[E ~int32](enumeration C.accel_enum, name string) (E, error) {
	value, err := parse(name, func(text *C.char, out *C.int32_t, e **C.accel_error) C.accel_status {
		return C.accel_enum_parse(enumeration, text, out, e)
	})
	return E(value), err
}

// parse makes a call that reads a number from text.
func parse[T any](text string, function func(*C.char, *T, **C.accel_error) C.accel_status) (T, error) {
	var args arguments
	defer args.free()
	raw := args.text(text)
	var zero T
	return callWith(&args, zero, func(out *T, e **C.accel_error) C.accel_status {
		return function(raw, out, e)
	})
}
