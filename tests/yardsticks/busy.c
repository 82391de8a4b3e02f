/*
 * busy THREADS: one thread computes and the others sleep. Prints "ready" and then, at each SIGUSR1,
 * the longest time in microseconds that the busy one was kept from running since the last, and
 * the sum of all such times since it started.
 */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define GAP_NS 500 /* far more than a turn of the loop takes */

static volatile sig_atomic_t asked;

static void on_question(int number)
{
    asked = number;
}

static void *rest(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static int64_t nanoseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

int main(int argc, char **argv)
{
    long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    pthread_t thread;

    if (count < 1)
        return fputs("usage: busy THREADS\n", stderr), 2;
    signal(SIGUSR1, on_question);
    while (--count > 0)
        pthread_create(&thread, NULL, rest, NULL);
    setlinebuf(stdout);
    puts("ready");

    for (int64_t longest = 0, lost = 0, last = nanoseconds();;) {
        int64_t now = nanoseconds();

        longest = now - last > longest ? now - last : longest;
        lost += now - last > GAP_NS ? now - last : 0;
        if (asked) {
            asked = 0;
            printf("%lld %lld\n", (long long)longest / 1000, (long long)lost / 1000);
            longest = 0;
            now = nanoseconds();
        }
        last = now;
    }
}
