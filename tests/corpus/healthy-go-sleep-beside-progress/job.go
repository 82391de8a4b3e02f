package main

import (
	"fmt"
	"sync"
	"time"
)

func main() {
	go func() {
		for range time.Tick(time.Second) {
			fmt.Print(".")
		}
	}()
	var schema sync.Mutex
	schema.Lock()
	go func() {
		time.Sleep(12 * time.Second)
		schema.Unlock()
	}()
	schema.Lock()
}
