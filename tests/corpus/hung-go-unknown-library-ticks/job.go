package main

import (
	"sync"

	"example.com/stats"
)

func main() {
	stats.Start()
	var workers sync.WaitGroup
	workers.Add(1)
	go func() {}()
	workers.Wait()
}
