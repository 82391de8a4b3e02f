// main waits for a worker that left early. Nobody listens to the timers that remain.
package main

import (
	"context"
	"sync"
	"time"
)

func work(group *sync.WaitGroup, items []int) {
	time.NewTicker(time.Second)
	time.After(time.Hour)
	_, cancel := context.WithTimeout(context.Background(), time.Hour)
	defer cancel()
	if len(items) == 0 {
		return
	}
	group.Done()
}

func main() {
	var group sync.WaitGroup
	group.Add(1)
	go work(&group, nil)
	group.Wait()
}
