#include <semaphore.h>
#include <signal.h>
#include <time.h>

static sem_t reached;

static void raise_setpoint(union sigval setpoint)
{
    if (++*(_Atomic int *)setpoint.sival_ptr == 55)
        sem_post(&reached);
}

int main(void)
{
    static _Atomic int setpoint;
    struct sigevent event = { .sigev_notify = SIGEV_THREAD,
                              .sigev_notify_function = raise_setpoint,
                              .sigev_value.sival_ptr = &setpoint };
    const struct itimerspec each_second = { { 1, 0 }, { 1, 0 } };
    timer_t timer;

    sem_init(&reached, 0, 0);
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    timer_settime(timer, 0, &each_second, NULL);
    return sem_wait(&reached);
}
