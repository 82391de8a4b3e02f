// Goroutines that come and go, grow their stacks, share a lock and keep the collector at work.
package main

import (
	"os"
	"sync"
	"time"
)

var (
	mutex sync.Mutex
	kept  [][]byte
)

func grow(depth int) int {
	if depth > 0 {
		return grow(depth-1) + 1
	}
	mutex.Lock()
	defer mutex.Unlock()
	kept = append(kept[:len(kept)%500], make([]byte, 4096))
	return 0
}

func main() {
	os.WriteFile("ready", nil, 0o644)
	for {
		results := make(chan int)
		for i := 0; i < 20; i++ {
			go func(depth int) { results <- grow(depth) }(i * 10)
		}
		for i := 0; i < 20; i++ {
			limit := time.NewTimer(time.Hour)
			select {
			case <-results:
			case <-limit.C:
			}
			limit.Stop()
		}
	}
}
