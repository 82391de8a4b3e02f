// main waits on a channel for a goroutine that counts twelve ticks.
package main

import (
	"time"
)

func main() {
	done := make(chan bool)
	go func() {
		ticks := time.Tick(time.Second)
		for i := 0; i < 12; i++ {
			<-ticks
		}
		close(done)
	}()
	<-done
}
