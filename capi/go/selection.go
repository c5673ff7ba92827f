package accel

// #include <accel/accel.h>
import "C"

import "strings"

// Requirements is what a program needs of a device. Unknown never meets a requirement.
//
// The candidates are the GPUs, unless Type, Backend or Among names others. If none passes the
// answer is the CPU, unless NoFallback is set or the candidates were named.
type Requirements struct {
	Type                 DeviceType
	Backend              Backend
	Among                []string // device names, in order
	MinComputeCapability ComputeCapability
	Dtype                Dtype // met where ChooseDtype would keep it
	Features             []string
	MinMemory            uint64      // bytes
	MinFreeMemory        uint64      // discover with Options.QueryFreeMemory
	Architectures        string      // "7.5;8.6;9.0+PTX", in PyTorch's, CMake's or nvcc's spelling
	Binary               string      // or a path to read them from, as in Build
	Toolkit              CUDAVersion // the version that built either
	Prefer               Preference
	NoFallback           bool
	Count                uint32   // a selection then holds that many, or none if fewer pass
	Exclude              []string // as in Scan, for Binary
	Follow               bool     // as in Build, for Binary

	// Fit chooses the fewest GPUs of one API whose free memory, less Reserve on each, adds up to
	// this many bytes. It excludes Count. Discover with Options.QueryFreeMemory and Topology.
	Fit     uint64
	Reserve uint64
}

func (r Requirements) raw(args *arguments) *cRequirements {
	return &cRequirements{
		struct_size:            C.sizeof_accel_requirements,
		_type:                  C.accel_device_type(r.Type),
		backend:                C.accel_backend(r.Backend),
		min_compute_capability: C.uint32_t(r.MinComputeCapability),
		dtype:                  C.accel_dtype(r.Dtype),
		toolkit:                C.uint32_t(r.Toolkit),
		prefer:                 C.accel_preference(r.Prefer),
		no_fallback:            flag(r.NoFallback, 1),
		count:                  C.uint32_t(r.Count),
		min_memory:             C.uint64_t(r.MinMemory),
		min_free_memory:        C.uint64_t(r.MinFreeMemory),
		among:                  args.optional(strings.Join(r.Among, ",")),
		features:               args.optional(strings.Join(r.Features, ",")),
		architectures:          args.optional(r.Architectures),
		binary:                 args.optional(r.Binary),
		exclude:                args.list(r.Exclude),
		follow:                 flag(r.Follow, 1),
		fit:                    C.uint64_t(r.Fit),
		reserve:                C.uint64_t(r.Reserve),
	}
}

// Selection holds the devices that meet some requirements, and a reason for every device.
type Selection struct {
	Devices    []*Device // best first
	Candidates []Candidate
	JSON       []byte
	Shares     []uint64 // with Requirements.Fit, the bytes to put on each device; otherwise nil
	Notes      []string // what the answer leaves out, such as an API that has no variable to set

	// Environment makes a child see exactly the chosen GPUs, in order. Without a count or a fit
	// that is the best one alone, and for the CPU it hides every GPU. See Apply and Environ.
	Environment []Variable
}

// Candidate is what became of one device in a Selection, or of one build in a Pick.
type Candidate struct {
	Name    string // the device's ID, a name that matched no device, or the build's name
	Chosen  bool   // the code is "selected" or "fallback"
	Code    string // stable, such as "not-enough-memory"
	Message string // the same as a sentence, with the figures
}

func candidates(count C.size_t, get func(C.size_t, *cCandidate)) (list []Candidate) {
	for i := C.size_t(0); i < count; i++ {
		c := cCandidate{struct_size: C.sizeof_accel_candidate}
		get(i, &c)
		list = append(list, Candidate{
			Name:    C.GoString(c.name),
			Chosen:  c.chosen != 0,
			Code:    C.GoString(c.code),
			Message: C.GoString(c.message),
		})
	}
	return list
}

// Select returns the best device, or ErrNotFound with the reasons.
func (s *System) Select(needs Requirements) (*Device, error) {
	return s.choose(needs, func(raw *C.accel_system, rawNeeds *C.accel_requirements, out **C.accel_device, e **C.accel_error) C.accel_status {
		return C.accel_select(raw, rawNeeds, out, e)
	})
}

// Require is Select for a program that cannot do without its GPU. There is no fallback, and the
// error has the cause and the remedy, written for the program's user. See [Unmet].
func (s *System) Require(needs Requirements) (*Device, error) {
	return s.choose(needs, func(raw *C.accel_system, rawNeeds *C.accel_requirements, out **C.accel_device, e **C.accel_error) C.accel_status {
		return C.accel_require(raw, rawNeeds, out, e)
	})
}

func (s *System) choose(needs Requirements, function func(*C.accel_system, *C.accel_requirements, **C.accel_device, **C.accel_error) C.accel_status) (*Device, error) {
	s = s.lookingAt(needs)
	var args arguments
	defer args.free()
	rawNeeds := needs.raw(&args)
	return s.ask(&args, func(raw *C.accel_system, out **C.accel_device, e **C.accel_error) C.accel_status {
		return function(raw, rawNeeds, out, e)
	})
}

// Selection returns the full answer. It succeeds even if nothing fits: then it holds no device.
func (s *System) Selection(needs Requirements) (*Selection, error) {
	s = s.lookingAt(needs)
	var args arguments
	defer args.free()
	rawNeeds := needs.raw(&args)
	return borrow(s.handle, func(system *C.accel_system) (*Selection, error) {
		raw, err := callWith(&args, nil, func(out **C.accel_selection, e **C.accel_error) C.accel_status {
			return C.accel_selection_create(system, rawNeeds, out, e)
		})
		if err != nil {
			return nil, err
		}
		defer C.accel_selection_free(raw)
		return s.selection(raw)
	})
}

func (s *System) selection(raw *C.accel_selection) (*Selection, error) {
	json, err := toJSON(func(out **C.char, e **C.accel_error) C.accel_status {
		return C.accel_selection_to_json(raw, out, e)
	})
	if err != nil {
		return nil, err
	}
	selection := &Selection{
		Devices: s.devices(C.accel_selection_device_count(raw),
			func(i C.size_t) *C.accel_device { return C.accel_selection_device_at(raw, i) }),
		Candidates: candidates(C.accel_selection_candidate_count(raw),
			func(i C.size_t, out *cCandidate) { C.accel_selection_get_candidate(raw, i, out) }),
		JSON:  json,
		Notes: sentences(func(i C.size_t) *C.char { return C.accel_selection_note_at(raw, i) }),
	}
	shares := make([]uint64, len(selection.Devices))
	for i := range shares {
		if shares[i] = uint64(C.accel_selection_share_at(raw, C.size_t(i))); shares[i] != 0 {
			selection.Shares = shares
		}
	}
	v := cVariable{struct_size: C.sizeof_accel_variable}
	for i := C.size_t(0); C.accel_selection_get_variable(raw, i, &v) == C.ACCEL_OK; i++ {
		selection.Environment = append(selection.Environment,
			Variable{C.GoString(v.name), C.GoString(v.value), v.value == nil})
	}
	return selection, nil
}
