// A goroutine blocks the main thread for good, while main sleeps on another and then returns.
package main

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

func lockTwice() {
	for i := 0; i < 2; i++ {
		fd, _ := syscall.Open("cache.lock", os.O_CREATE|os.O_RDWR, 0o600)
		syscall.Flock(fd, syscall.LOCK_EX)
	}
}

func main() {
	runtime.GOMAXPROCS(1)
	go lockTwice()
	time.Sleep(12 * time.Second)
}
