// main sleeps for 12 s; the timer lives inside the runtime.
package main

import (
	"time"
)

func main() {
	time.Sleep(12 * time.Second)
}
