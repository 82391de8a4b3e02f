/* A library that hangdog does not know. Its thread wakes for ever, and never releases anything. */
#include <pthread.h>
#include <unistd.h>

void pulse_start(void);

static void *pulse_flush_loop(void *unused)
{
    while (usleep(200000) == 0)
        continue;
    return unused;
}

void pulse_start(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, pulse_flush_loop, NULL);
}
