package main

import (
	"fmt"
	"time"
)

func main() {
	readings := make(chan int)
	go func() {
		for reading := 0; reading < 24; reading++ {
			time.Sleep(500 * time.Millisecond)
			readings <- reading
		}
		close(readings)
	}()
	for reading := range readings {
		fmt.Println(reading)
	}
}
