/* parked THREADS: a process whose threads all sleep, about 27 frames deep, on 64 different
 * call paths, half in sem_wait and half in pthread_cond_wait. Prints "ready". */
#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Keeps a function whole, with a frame of its own, at any level of optimization. */
#if __has_attribute(noipa)
#define KEEP __attribute__((noipa))
#else
#define KEEP __attribute__((noinline))
#endif

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static sem_t empty, started;
static volatile int no_tail_call;

static void descend(int depth, long path);

KEEP static void park(long path)
{
    sem_post(&started);
    while (path & 1) // NOLINT(bugprone-infinite-loop): parking for ever is the point
        sem_wait(&empty);
    pthread_mutex_lock(&lock);
    for (;;)
        pthread_cond_wait(&never, &lock);
}

KEEP static void left(int depth, long path)
{
    descend(depth, path);
    no_tail_call++;
}

KEEP static void right(int depth, long path)
{
    descend(depth, path);
    no_tail_call--;
}

KEEP static void descend(int depth, long path)
{
    if (depth == 0)
        park(path);
    else
        (depth < 6 && path >> depth & 1 ? left : right)(depth - 1, path);
    no_tail_call++;
}

static void *worker(void *path)
{
    descend(10, (long)path);
    return NULL;
}

int main(int argc, char **argv)
{
    long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    pthread_attr_t small;
    pthread_t thread;

    if (count < 1)
        errx(2, "usage: parked THREADS");
    sem_init(&empty, 0, 0);
    sem_init(&started, 0, 0);
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    for (long i = 0; i < count; i++) {
        if (pthread_create(&thread, &small, worker, (void *)i) != 0)
            errx(2, "cannot create a thread");
        sem_wait(&started);
    }
    usleep(100000);
    puts("ready");
    fflush(stdout);
    return pthread_join(thread, NULL);
}
