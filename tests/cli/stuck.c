/* stuck HOW [NAME]: hangs in one of several ways, having said "ready". NAME is for its threads. */
#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "base/vec.h"

static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_locked;
static sem_t wakeup;

static void start(void *(*body)(void *))
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, body, NULL) != 0)
        errx(EXIT_FAILURE, "cannot start a thread");
}

static void *lock_right_then_left(void *unused)
{
    pthread_mutex_lock(&right);
    pthread_barrier_wait(&both_locked);
    pthread_mutex_lock(&left);
    return unused;
}

static void deadlock(void)
{
    pthread_barrier_init(&both_locked, NULL, 2);
    pthread_mutex_lock(&left);
    start(lock_right_then_left);
    pthread_barrier_wait(&both_locked);
    pthread_mutex_lock(&right);
}

static void *compute(void *unused)
{
    for (volatile unsigned sum = 0;; sum++)
        continue;
    return unused;
}

static void deadlock_beside_work(void)
{
    start(compute);
    deadlock();
}

static void work(void)
{
    compute(NULL);
}

static void wait_for_wakeup(void)
{
    while (sem_wait(&wakeup) != 0)
        continue;
}

static void wait_in_exit(void)
{
    atexit(wait_for_wakeup);
}

static void work_in_exit(void)
{
    atexit(work);
}

static void *tick(void *unused)
{
    for (;;)
        nanosleep(&(struct timespec){ .tv_nsec = 100000000 }, NULL);
    return unused;
}

static void wait_beside_ticker(void)
{
    start(tick);
    wait_for_wakeup();
}

static void wake(int unused)
{
    (void)unused;
    sem_post(&wakeup);
}

/* SIGQUIT ends the hang, though a request to end counts as no way out. It then sleeps. */
static void wait_until_cured(void)
{
    signal(SIGQUIT, wake);
    wait_for_wakeup();
    sleep(1000);
}

static const struct way {
    const char *name;
    void (*hang)(void);
} ways[] = {
    { "deadlock", deadlock },                         /* certain */
    { "deadlock-beside-work", deadlock_beside_work }, /* certain */
    { "lost-wakeup", wait_for_wakeup },               /* likely */
    { "in-exit", wait_in_exit },                      /* likely */
    { "curable", wait_until_cured },                  /* likely */
    { "beside-ticker", wait_beside_ticker },          /* possible */
    { "working", work },                              /* no hang */
    { "working-in-exit", work_in_exit },              /* no hang */
};

int main(int argc, char **argv)
{
    sem_init(&wakeup, 0, 0);
    if (argc > 2)
        prctl(PR_SET_NAME, argv[2]);
    ARRAY_EACH (way, ways) {
        if (argc > 1 && strcmp(argv[1], way->name) == 0) {
            puts("ready");
            fflush(stdout);
            way->hang();
            return EXIT_SUCCESS;
        }
    }
    errx(EXIT_FAILURE, "usage: stuck HOW [NAME]");
}
