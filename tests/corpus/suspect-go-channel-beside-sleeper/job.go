// main waits for a result that never comes, while a goroutine sleeps in a loop.
package main

import (
	"time"
)

func main() {
	go func() {
		for {
			time.Sleep(time.Second)
		}
	}()
	<-make(chan int)
}
