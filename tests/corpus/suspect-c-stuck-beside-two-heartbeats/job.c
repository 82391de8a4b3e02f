/* Main waits with no timeout, and two threads that run the same loop only log. */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

static sem_t done;

static void *heartbeat(void *name)
{
    while (printf("%s is up\n", (const char *)name) > 0 && fflush(stdout) == 0)
        sleep(1);
    return NULL;
}

int main(void)
{
    pthread_t disk, network;

    sem_init(&done, 0, 0);
    pthread_create(&disk, NULL, heartbeat, "disk");
    pthread_create(&network, NULL, heartbeat, "network");
    return sem_wait(&done);
}
