package main

import (
	"fmt"
	"log"

	"libaccel/accel"
)

func main() {
	accel.HelperMain()
	system, err := accel.Discover(&accel.Options{Isolation: accel.IsolationProcess})
	if err != nil {
		log.Fatal(err)
	}
	device, err := system.Select(accel.Requirements{Dtype: accel.DtypeBF16})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(device.ID, device.Name)
}
