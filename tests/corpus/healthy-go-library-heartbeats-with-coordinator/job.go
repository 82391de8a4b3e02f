package main

import (
	"fmt"
	"os"

	"example.com/lease"
)

func main() {
	var address string
	fmt.Scan(&address)
	if !<-lease.Acquire(address) {
		os.Exit(1)
	}
}
