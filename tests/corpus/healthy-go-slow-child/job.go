// main collects the output of a child that sleeps for 12 s.
package main

import (
	"os/exec"
)

func main() {
	if _, err := exec.Command("sleep", "12").Output(); err != nil {
		panic(err)
	}
}
