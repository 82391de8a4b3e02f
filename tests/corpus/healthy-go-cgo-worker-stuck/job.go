// Goroutines deadlock the main thread in C, while main sleeps on another and then returns.
package main

/*
#define _GNU_SOURCE
#include <pthread.h>
#include <unistd.h>
static pthread_mutex_t cache = PTHREAD_MUTEX_INITIALIZER, files = PTHREAD_MUTEX_INITIALIZER;
static void refresh(void) {
	int is_main = gettid() == getpid();
	pthread_mutex_lock(is_main ? &cache : &files);
	sleep(1);
	pthread_mutex_lock(is_main ? &files : &cache);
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
