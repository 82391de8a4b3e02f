/* awkward altstack|vdso|corrupt|deep: a thread in a place that is hard to unwind from. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define DEPTH 100000

static volatile int no_tail_call;

static void say_ready(void)
{
    (void)!write(STDOUT_FILENO, "ready\n", strlen("ready\n"));
}

KEEP static void own_handler(int number)
{
    say_ready();
    pause();
    no_tail_call += number;
}

KEEP static void own_altstack(void)
{
    static char room[1 << 16];

    sigaltstack(&(stack_t){ .ss_sp = room, .ss_size = sizeof room }, NULL);
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = own_handler, .sa_flags = SA_ONSTACK },
              NULL);
    raise(SIGUSR1);
    no_tail_call++;
}

KEEP static void own_vdso(void)
{
    say_ready();
    while (time(NULL) > 0)
        no_tail_call++;
}

/* Its return address becomes itself, over and over, and then garbage. */
KEEP static void own_corrupt(void)
{
    void *volatile *frame = __builtin_frame_address(0);

    frame[0] = (void *)frame;
    for (int i = 1; i < 16; i++)
        frame[i] = i < 8 ? __builtin_return_address(0) : (void *)&no_tail_call;
    say_ready();
    pause();
    _exit(0);
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is the point
KEEP static void own_deep(int depth)
{
    if (depth > 0) {
        own_deep(depth - 1);
    } else {
        say_ready();
        pause();
    }
    no_tail_call++;
}

int main(int argc, char **argv)
{
    const char *place = argc == 2 ? argv[1] : "";

    if (strcmp(place, "altstack") == 0)
        own_altstack();
    else if (strcmp(place, "vdso") == 0)
        own_vdso();
    else if (strcmp(place, "corrupt") == 0)
        own_corrupt();
    else if (strcmp(place, "deep") == 0)
        own_deep(DEPTH);
    return 2;
}
