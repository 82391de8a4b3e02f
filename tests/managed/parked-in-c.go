// One more goroutine for parked.go, which waits in C.
package main

// #include <unistd.h>
// __attribute__((noinline)) void wait_in_c(void) { for (;;) pause(); }
import "C"

func init() { starts = append(starts, func() { C.wait_in_c() }) }
