#include <pthread.h>
#include <unistd.h>

volatile int should_redraw;

static void *tick(void *arg)
{
    for (;;) {
        usleep(200000);
        should_redraw = 1;
    }
    return arg;
}

void start_ticker(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, tick, NULL);
}
