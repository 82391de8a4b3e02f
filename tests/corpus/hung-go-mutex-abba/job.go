// Two goroutines take two mutexes in opposite orders. Nobody accepts on the open socket.
package main

import (
	"net"
	"sync"
	"time"
)

func transfer(from, to *sync.Mutex, group *sync.WaitGroup) {
	defer group.Done()
	from.Lock()
	defer from.Unlock()
	time.Sleep(300 * time.Millisecond)
	to.Lock()
	defer to.Unlock()
}

func main() {
	status, _ := net.Listen("tcp", ":0")
	defer status.Close()
	var savings, current sync.Mutex
	var group sync.WaitGroup
	group.Add(2)
	go transfer(&savings, &current, &group)
	go transfer(&current, &savings, &group)
	group.Wait()
}
