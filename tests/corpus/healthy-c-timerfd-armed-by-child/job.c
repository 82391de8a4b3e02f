#include <stdint.h>
#include <sys/timerfd.h>
#include <unistd.h>

int main(void)
{
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    uint64_t expiries;

    if (fork() == 0) {
        sleep(12);
        return timerfd_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 1 }, NULL);
    }
    return read(timer, &expiries, sizeof expiries) < 0;
}
