package main

import (
	"fmt"
	"log"

	"libaccel/accel"
)

func main() {
	needs := accel.Requirements{Architectures: "7.5;8.6;9.0+PTX", MinMemory: 12 << 30}
	selection := must(must(accel.Default()).Selection(needs))
	if len(selection.Devices) == 0 {
		log.Fatal("no device fits")
	}
	best := selection.Devices[0]
	fmt.Println(best, "in", must(best.ChooseDtype(accel.DtypeBF16)))
	for _, c := range selection.Candidates {
		fmt.Printf("  %s %s: %s\n", c.Name, c.Code, c.Message)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
