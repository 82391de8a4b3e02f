package main

import "example.com/redial"

func main() {
	(<-redial.Dial("agent")).Close()
}
