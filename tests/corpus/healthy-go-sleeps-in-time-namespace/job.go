package main

import "time"

func main() {
	time.Sleep(12 * time.Second)
}
