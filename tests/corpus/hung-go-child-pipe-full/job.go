// main calls Wait before it reads the pipe that its child has filled.
package main

import (
	"io"
	"os"
	"os/exec"
)

func main() {
	child := exec.Command("seq", "1000000")
	output, _ := child.StdoutPipe()
	child.Start()
	child.Wait()
	io.Copy(os.Stdout, output)
}
