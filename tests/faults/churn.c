/* churn ROUNDS: starts threads and processes by the hundred, then execs itself from a thread. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define BATCH 100
#define FINISHED 42

static void *nap(void *unused)
{
    usleep(2000);
    return unused;
}

static void *start_again(void *arguments)
{
    execv("/proc/self/exe", arguments);
    exit(1);
}

int main(int argc, char **argv)
{
    long rounds = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    pthread_t threads[BATCH];
    char fewer[32];
    int status;

    if (rounds == 0)
        return FINISHED;
    for (int i = 0; i < BATCH; i++) {
        if (fork() == 0)
            _exit(usleep(2000));
    }
    for (int i = 0; i < BATCH; i++)
        pthread_create(&threads[i], NULL, nap, NULL);
    for (int i = 0; i < BATCH; i++) {
        if (pthread_join(threads[i], NULL) != 0 || wait(&status) < 0 || status != 0)
            return 1;
    }
    snprintf(fewer, sizeof fewer, "%ld", rounds - 1);
    pthread_create(threads, NULL, start_again, (char *[]){ argv[0], fewer, NULL });
    pause();
    return 1;
}
