// main waits for a callback that was due in two years, and is now due in 12 s.
package main

import (
	"sync"
	"time"
)

func main() {
	var group sync.WaitGroup
	group.Add(1)
	time.AfterFunc(2*365*24*time.Hour, group.Done).Reset(12 * time.Second)
	group.Wait()
}
