#include "os/threads.h"

#include <malloc.h>
#include <sched.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STACK_SIZE ((size_t)256 * 1024)

bool threads_start(pthread_t *thread, void *(*function)(void *), void *argument)
{
    pthread_attr_t attributes;

    mallopt(M_ARENA_MAX, 1);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);

    bool started = pthread_create(thread, &attributes, function, argument) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

/*
 * Slack would join its timers to the job's own. Since Linux 6.12 a thread that asks for short
 * slices goes first when it wakes, and gets no more time in all for that.
 */
void threads_ask_for_punctuality(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_ns, deadline, period;
    } schedule = { 0 };

    prctl(PR_SET_TIMERSLACK, 1L);
    if (syscall(SYS_sched_getattr, 0, &schedule, sizeof schedule, 0) == 0 &&
        schedule.policy == SCHED_OTHER) {
        schedule.slice_ns = 100000;
        syscall(SYS_sched_setattr, 0, &schedule, 0);
    }
}
