#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_long turn;

static void *play(void *first)
{
    for (long mine = (long)first;; mine += 2) {
        while (turn != mine)
            sched_yield();
        turn++;
    }
    return NULL;
}

static void leave(int signal)
{
    (void)signal;
    _exit(0);
}

int main(void)
{
    pthread_t other;

    signal(SIGALRM, leave);
    alarm(12);
    pthread_create(&other, NULL, play, (void *)1);
    play(NULL);
}
