// Twelve goroutines, in every kind of wait.
package main

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

var starts []func()

func inlined(numbers chan int) int { return <-numbers }

func receive() { fmt.Println(inlined(make(chan int))) }

func send[T any](value T) { make(chan T) <- value }

func choose() {
	select {
	case <-make(chan int):
	case <-time.After(time.Hour):
	}
}

func recurse(depth int) {
	if depth == 0 {
		select {}
	}
	recurse(depth - 1)
}

func readPolled() {
	reader, writer, _ := os.Pipe()
	defer writer.Close()
	io.ReadAll(reader)
}

func readBlocking() {
	var ends [2]int
	syscall.Pipe(ends[:])
	for {
		syscall.Read(ends[0], make([]byte, 1))
	}
}

func main() {
	var mutex sync.Mutex
	var shared sync.RWMutex
	var group sync.WaitGroup
	mutex.Lock()
	shared.Lock()
	group.Add(1)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR2)

	for _, start := range append(starts, receive, choose, readPolled, readBlocking, mutex.Lock,
		shared.RLock, group.Wait,
		func() { send("text") },
		func() { recurse(20) },
		func() { time.Sleep(time.Hour) },
		func() { sync.NewCond(new(noLock)).Wait() }) {
		start := start
		go func() { start() }()
	}
	<-signals
}

type noLock struct{}

func (noLock) Lock()   {}
func (noLock) Unlock() {}
