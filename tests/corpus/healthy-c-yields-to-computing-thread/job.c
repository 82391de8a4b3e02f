#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>

static atomic_bool done;

static void *solve(void *unused)
{
    for (time_t end = time(NULL) + 12; time(NULL) < end;)
        ;
    done = 1;
    return unused;
}

int main(void)
{
    pthread_t solver;

    pthread_create(&solver, NULL, solve, NULL);
    while (!done)
        sched_yield();
    return pthread_join(solver, NULL);
}
