// A goroutine deadlocks the main thread in C, while main sleeps on another and then returns.
package main

/*
#define _GNU_SOURCE
#include <pthread.h>
#include <unistd.h>
static pthread_mutex_t cache = PTHREAD_MUTEX_INITIALIZER;
static void refresh(void) {
	if (gettid() == getpid()) {
		pthread_mutex_lock(&cache);
		pthread_mutex_lock(&cache);
	}
	usleep(100000);
}
*/
import "C"
import "time"

func main() {
	for i := 0; i < 20; i++ {
		go C.refresh()
	}
	time.Sleep(12 * time.Second)
}
