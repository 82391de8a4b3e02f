// main calls C code that locks a mutex twice.
package main

/*
#include <pthread.h>
static pthread_mutex_t cache = PTHREAD_MUTEX_INITIALIZER;
static void refresh(void) { pthread_mutex_lock(&cache); }
*/
import "C"

func main() {
	C.refresh()
	C.refresh()
}
