package main

import "example.com/quorum"

func main() {
	<-quorum.Await("members", 2)
}
