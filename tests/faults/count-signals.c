/*
 * One thread queues signals to another, which computes, until standard input ends. The status is
 * 42 if every one arrived, and 1 if not.
 */
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define ALL_ARRIVED 42

static atomic_long received;
static atomic_bool done;

static void count(int number)
{
    (void)number;
    received++;
}

static void *compute(void *unused)
{
    while (!done)
        continue;

    /* A thread takes all its pending signals on its way out of any system call. */
    getppid();
    return unused;
}

int main(void)
{
    pthread_t thread;
    long sent = 0;

    signal(SIGRTMIN, count);
    pthread_create(&thread, NULL, compute, NULL);
    printf("%d\n", getppid());
    fflush(stdout);
    while (poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, 0) == 0)
        sent += pthread_sigqueue(thread, SIGRTMIN, (union sigval){ 0 }) == 0;
    done = true;
    pthread_join(thread, NULL);
    return received == sent ? ALL_ARRIVED : 1;
}
