#include "os/threads.h"

#include <malloc.h>

#define STACK_SIZE ((size_t)256 * 1024)

bool threads_start(pthread_t *thread, void *(*function)(void *), void *argument)
{
    pthread_attr_t attributes;

    mallopt(M_ARENA_MAX, 1);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);

    bool started = pthread_create(thread, &attributes, function, argument) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}
