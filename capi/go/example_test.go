package accel_test

import (
	"errors"
	"fmt"
	"log"

	"libaccel/accel"
)

func ExampleSystem_Selection() {
	// A program calls accel.Discover(nil). A snapshot stands in for the machine here.
	system, err := accel.LoadSnapshot("testdata/machine.json", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer system.Close()

	selection, err := system.Selection(accel.Requirements{MinMemory: 8 << 30})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(selection.Devices[0].Name)
	for _, candidate := range selection.Candidates {
		fmt.Println(candidate.Name, candidate.Code)
	}
	// Output:
	// NVIDIA GeForce RTX 4090
	// cuda:0 outranked
	// cuda:1 selected
	// cuda:2 not-enough-memory
	// cuda:3 not-usable
	// cpu:0 wrong-type
}

func ExampleParseSnapshot() {
	system, err := accel.ParseSnapshot([]byte(`{"format": 1, "devices": [
		{"id": "cuda:0", "name": "Tesla T4", "compute_capability": "7.5"}]}`), nil)
	if err != nil {
		log.Fatal(err)
	}
	defer system.Close()

	fmt.Println(system.Devices[0].ChooseDtype(accel.DtypeBF16))
	_, err = system.Find("cuda:1")
	fmt.Println(errors.Is(err, accel.ErrNotFound))
	// Output:
	// fp16 <nil>
	// true
}

func ExampleCheckCapabilities() {
	gpus := []accel.ComputeCapability{75, 86, 90}
	check, err := accel.CheckCapabilities(gpus, 0, accel.Build{Architectures: "8.0+PTX"}, accel.Strict)
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range check.Results {
		fmt.Println(result.ComputeCapability, result.Verdict)
	}
	// Output:
	// 7.5 no
	// 8.6 native
	// 9.0 jit
}

func ExampleComputeCapability_Arch() {
	arch, err := accel.ComputeCapability(70).Arch()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(arch.Name, arch.Generation, arch.CoresPerSM, arch.TensorCoresPerSM)
	fmt.Println(arch.FirstToolkit, arch.Dtypes[accel.DtypeFP16])
	// Output:
	// sm_70 Volta 64 8
	// 9.0 matrix
}
