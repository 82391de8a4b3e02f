package main

import (
	"fmt"
	"os"
	"time"
)

func main() {
	done := make(chan struct{})
	go func() {
		if _, err := os.Stat("input"); err == nil {
			close(done)
		}
	}()
	ticker := time.NewTicker(time.Second)
	for {
		select {
		case <-done:
			return
		case <-ticker.C:
			fmt.Println("still importing")
		}
	}
}
