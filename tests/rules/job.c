/* Waits for ever or, given an argument, until a thread of its own has counted to that. */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

void pulse_start(void);

static sem_t done;

static void *count(void *limit)
{
    for (long i = strtol(limit, NULL, 10); i > 0; i--)
        usleep(200000);
    sem_post(&done);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t counter;

    sem_init(&done, 0, 0);
    pulse_start();
    if (argc > 1)
        pthread_create(&counter, NULL, count, argv[1]);
    return sem_wait(&done);
}
