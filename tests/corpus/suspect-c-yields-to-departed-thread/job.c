#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

static atomic_bool done;

static void *solve(void *input)
{
    if (input)
        done = 1;
    return NULL;
}

int main(void)
{
    pthread_t solver;

    pthread_create(&solver, NULL, solve, NULL);
    while (!done)
        sched_yield();
    return pthread_join(solver, NULL);
}
