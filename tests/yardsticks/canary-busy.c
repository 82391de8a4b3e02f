/* The canary's busy threads. One computes. The others look just as "running" from outside, but
 * spend their time in long system calls, which a stop cuts short. */
#include "canary.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

struct loop {
    const char *name;
    long (*call)(void *buffer, size_t size);
    size_t size;
    pthread_t thread;
    long calls, spoiled;
};

static atomic_bool finished;
static int zero_fd, pipe_fds[2];
static pthread_t computer, drainer;
static double longest_gap;

static long call_getrandom(void *buffer, size_t size)
{
    /* The bare system call: newer libcs answer from the vDSO. */
    return syscall(SYS_getrandom, buffer, size, 0);
}

static long call_write_pipe(void *buffer, size_t size)
{
    return write(pipe_fds[1], buffer, size);
}

static long call_read_zero(void *buffer, size_t size)
{
    return read(zero_fd, buffer, size);
}

static struct loop loops[] = {
    { .name = "busy_getrandom", .call = call_getrandom, .size = 1 << 20 },
    { .name = "busy_write_pipe", .call = call_write_pipe, .size = 4 << 20 },
    { .name = "busy_read_zero", .call = call_read_zero, .size = 8 << 20 },
};
enum {
    LOOP_COUNT = sizeof loops / sizeof *loops
};

static void *run_loop(void *argument)
{
    struct loop *loop = argument;
    void *buffer = calloc(1, loop->size);
    if (!buffer)
        err(2, "calloc");
    prctl(PR_SET_NAME, loop->name);
    do {
        loop->spoiled += loop->call(buffer, loop->size) != (long)loop->size;
        loop->calls++;
    } while (!finished);
    free(buffer);
    return NULL;
}

static void *drain(void *unused)
{
    static char block[1 << 16];
    prctl(PR_SET_NAME, "drain");
    while (read(pipe_fds[0], block, sizeof block) != 0)
        continue;
    return unused;
}

static void *compute(void *unused)
{
    prctl(PR_SET_NAME, "busy");
    for (double last = canary_now(); !finished;) {
        for (volatile int i = 0; i < 20000; i++)
            continue;
        double now = canary_now();
        if (now - last > longest_gap)
            longest_gap = now - last;
        last = now;
    }
    return unused;
}

void busy_start(void)
{
    zero_fd = open("/dev/zero", O_RDONLY);
    if (zero_fd < 0 || pipe(pipe_fds) != 0)
        err(2, "cannot set up the busy threads");
    computer = canary_start(compute, NULL);
    drainer = canary_start(drain, NULL);
    for (struct loop *loop = loops; loop < loops + LOOP_COUNT; loop++)
        loop->thread = canary_start(run_loop, loop);
}

void busy_finish(struct totals *totals)
{
    finished = true;
    for (const struct loop *loop = loops; loop < loops + LOOP_COUNT; loop++) {
        pthread_join(loop->thread, NULL);
        if (loop->spoiled > 0)
            printf("%-16s DISTURBED %ld of %ld calls short or failed\n", loop->name, loop->spoiled,
                   loop->calls);
        else
            printf("%-16s ok, %ld calls\n", loop->name, loop->calls);
        totals->disturbed += loop->spoiled > 0;
        totals->total++;
    }
    close(pipe_fds[1]);
    pthread_join(drainer, NULL);
    pthread_join(computer, NULL);
    printf("%-16s not counted; longest time off the CPU %.1f ms\n", "busy", longest_gap * 1e3);
}
