// main gives up on a silent worker after 12 s.
package main

import (
	"time"
)

func main() {
	results := make(chan int)
	go func() { select {} }()
	select {
	case <-results:
	case <-time.After(12 * time.Second):
	}
}
