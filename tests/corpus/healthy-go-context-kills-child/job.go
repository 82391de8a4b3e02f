// A child never ends, but its context has a 12 s deadline and the program carries on.
package main

import (
	"context"
	"os/exec"
	"time"
)

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), 12*time.Second)
	defer cancel()
	helper := exec.CommandContext(ctx, "cat")
	input, _ := helper.StdinPipe()
	defer input.Close()
	helper.Run()
}
