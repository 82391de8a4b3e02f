// A timer is the limit on C code that locks a mutex twice.
package main

/*
#include <pthread.h>
static pthread_mutex_t cache = PTHREAD_MUTEX_INITIALIZER;
static void refresh(void) { pthread_mutex_lock(&cache); }
*/
import "C"

import (
	"os"
	"runtime"
	"time"
)

func init() {
	runtime.LockOSThread()
}

func main() {
	time.AfterFunc(10*time.Second, func() { os.Exit(0) })
	go func() {
		for range time.Tick(500 * time.Millisecond) {
		}
	}()
	C.refresh()
	C.refresh()
}
