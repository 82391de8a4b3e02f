// A worker returns without sending. os/signal keeps the deadlock detector of Go quiet.
package main

import (
	"os"
	"os/signal"
	"syscall"
)

func main() {
	reload := make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)
	results := make(chan []byte)
	go func() {
		if data, err := os.ReadFile("missing"); err == nil {
			results <- data
		}
	}()
	os.Stdout.Write(<-results)
}
