#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

int licence_queue_behind(int pid, sem_t *granted);

int main(void)
{
    sem_t granted;
    char holder[16];

    if (!fgets(holder, sizeof holder, stdin))
        return 1;
    sem_init(&granted, 0, 0);
    return licence_queue_behind((int)strtol(holder, NULL, 10), &granted) || sem_wait(&granted);
}
