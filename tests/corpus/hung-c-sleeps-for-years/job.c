/* A worker's negative delay becomes one of four years. */
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

static sem_t done;
static volatile int now = 1;

static void *wait_until(void *due)
{
    sleep((unsigned)(*(int *)due - now) / 32);
    sem_post(&done);
    return NULL;
}

int main(void)
{
    pthread_t worker;
    int due = 0;

    sem_init(&done, 0, 0);
    pthread_create(&worker, NULL, wait_until, &due);
    return sem_wait(&done);
}
