/* canary SECONDS [busy]: does being watched change what a program's system calls return?
 *
 * Parks one thread, named after its call, in each call of canary-calls.c and prints "ready". After
 * SECONDS it prints a line for each and "disturbed: K of M". Timed calls run to their timeout; the
 * main thread releases the others. "busy" adds the threads of canary-busy.c. A call that this
 * system lacks is skipped, and not counted in M. A restarted timeout shows only if the watcher
 * comes more than LATE_S after "ready".
 *
 * Exit status: 0 nothing disturbed, 1 something disturbed, 2 could not run. */
#include "canary.h"

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

/* How far from its time a timeout may come, and still count as undisturbed. */
static const double EARLY_S = 0.1;
static const double LATE_S = 0.75;

enum {
    MAX_SECONDS = 86400,
    POLL_US = 1000
};

double canary_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

pthread_t canary_start(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    errno = pthread_create(&thread, NULL, function, argument);
    if (errno != 0)
        err(2, "pthread_create");
    return thread;
}

static void *run_probe(void *argument)
{
    struct probe *probe = argument;
    prctl(PR_SET_NAME, probe->name);
    probe->tid = gettid();
    probe->got = probe->call(probe);
    probe->took = canary_now() - probe->start;
    probe->early = probe->release && !probe->released;
    probe->done = true;
    /* Stay alive, so that a watcher sees the same threads throughout. */
    while (pause() < 0)
        continue;
    return NULL;
}

static bool is_asleep(int tid)
{
    char path[64];
    char text[256] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", tid);
    FILE *file = fopen(path, "re");
    if (!file)
        err(2, "%s", path);
    bool asleep = fgets(text, sizeof text, file) && strstr(text, ") S ");
    fclose(file);
    return asleep;
}

static void park(struct probes probes)
{
    for (struct probe *probe = probes.begin; probe < probes.end; probe++)
        probe->thread = canary_start(run_probe, probe);
    for (struct probe *probe = probes.begin; probe < probes.end; probe++) {
        while (!probe->done && !(probe->entered && is_asleep(probe->tid)))
            usleep(POLL_US);
    }
}

static void release(struct probes probes)
{
    for (struct probe *probe = probes.begin; probe < probes.end; probe++) {
        probe->released = true;
        if (probe->release && !probe->done)
            probe->release(probe);
    }
    for (struct probe *probe = probes.begin; probe < probes.end; probe++) {
        while (!probe->done)
            usleep(POLL_US);
    }
}

static void sleep_for(int seconds)
{
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    end.tv_sec += seconds;
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR)
        continue;
}

static void report(const struct probe *probe, int seconds, struct totals *totals)
{
    printf("%-16s ", probe->name);
    if (!probe->entered) {
        printf("skipped (%s)\n", strerror((int)-probe->got));
        return;
    }
    totals->total++;
    if (probe->got != probe->want && probe->got < 0) {
        printf("DISTURBED %s\n", strerror((int)-probe->got));
    } else if (probe->got != probe->want) {
        printf("DISTURBED short count, %ld of %ld\n", probe->got, probe->want);
    } else if (probe->early || (!probe->release && probe->took < seconds - EARLY_S)) {
        printf("DISTURBED returned early, after %.2f s\n", probe->took);
    } else if (!probe->release && probe->took > seconds * 1.01 + LATE_S) {
        printf("DISTURBED timeout late by %.2f s\n", probe->took - seconds);
    } else {
        puts("ok");
        return;
    }
    totals->disturbed++;
}

int main(int argc, char **argv)
{
    bool busy = argc == 3 && strcmp(argv[2], "busy") == 0;
    char *rest = NULL;
    long number = argc == 2 || busy ? strtol(argv[1], &rest, 10) : 0;
    if (number < 1 || number > MAX_SECONDS || *rest != '\0')
        errx(2, "usage: canary SECONDS [busy]");
    int seconds = (int)number;

    struct probes probes = calls_prepare(seconds);
    park(probes);
    if (busy)
        busy_start();
    puts("ready");
    fflush(stdout);
    sleep_for(seconds);
    release(probes);

    struct totals totals = { 0 };
    for (const struct probe *probe = probes.begin; probe < probes.end; probe++)
        report(probe, seconds, &totals);
    if (busy)
        busy_finish(&totals);
    printf("disturbed: %d of %d\n", totals.disturbed, totals.total);
    return totals.disturbed > 0;
}
