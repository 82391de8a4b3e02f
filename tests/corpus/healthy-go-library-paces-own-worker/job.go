package main

import (
	"fmt"
	"time"

	"example.com/limiter"
)

func main() {
	tokens, total := limiter.New(time.Second), make(chan int)
	go func() {
		sum := 0
		for item := 0; item < 55; item++ {
			<-tokens
			sum += item
		}
		total <- sum
	}()
	fmt.Println(<-total)
}
