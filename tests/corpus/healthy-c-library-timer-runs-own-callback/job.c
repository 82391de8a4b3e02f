#include <semaphore.h>
#include <stdio.h>
#include <time.h>

int timers_each_second(void (*function)(void));

static sem_t done;
static FILE *readings;

static void take_reading(void)
{
    static int taken;

    fprintf(readings, "%ld\n", (long)time(NULL));
    fflush(readings);
    if (++taken == 55)
        sem_post(&done);
}

int main(void)
{
    readings = fopen("readings", "w");
    sem_init(&done, 0, 0);
    return timers_each_second(take_reading) || sem_wait(&done);
}
