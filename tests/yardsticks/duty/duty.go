// See duty.c.
package main

import (
	"fmt"
	"os"
	"strconv"
	"time"
)

var sink int

//go:noinline
func first(end time.Time) {
	for time.Now().Before(end) {
		sink += 1
	}
}

//go:noinline
func second(end time.Time) {
	for time.Now().Before(end) {
		sink += 2
	}
}

//go:noinline
func rest(length time.Duration) {
	time.Sleep(length)
}

func main() {
	seconds, _ := strconv.ParseFloat(os.Args[1], 64)
	period := time.Duration(seconds * 1e9)
	var spent [3]time.Duration
	var told time.Time

	for a := time.Now(); ; {
		if a.Sub(told) >= 100*time.Millisecond {
			fmt.Println(spent[0].Seconds(), spent[1].Seconds(), spent[2].Seconds())
			told = a
		}
		first(a.Add(period / 10))
		b := time.Now()
		second(b.Add(period * 15 / 100))
		c := time.Now()
		rest(period * 3 / 4)
		d := time.Now()
		spent[0] += b.Sub(a)
		spent[1] += c.Sub(b)
		spent[2] += d.Sub(c)
		a = d
	}
}
