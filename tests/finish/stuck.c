/* stuck HOW STATUS: ends with that status, but an exit handler waits for ever. */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static sem_t never;
static int status;

static void wait_for_ever(void)
{
    while (sem_wait(&never) != 0)
        continue;
}

static void fork_and_wait(void)
{
    if (fork() == 0)
        wait_for_ever();
    wait(NULL);
}

static void *run_thread(void *exits)
{
    if (exits)
        exit(status);
    wait_for_ever();
    return NULL;
}

int main(int argc, char **argv)
{
    const char *how = argc == 3 ? argv[1] : "";
    FILE *out = fopen("out.txt", "w");
    pthread_t thread;

    status = (int)strtol(argv[argc - 1], NULL, 10);
    sem_init(&never, 0, 0);
    atexit(strcmp(how, "forks") == 0 ? fork_and_wait : wait_for_ever);
    fputs("result\n", out);
    if (strcmp(how, "unflushed") != 0)
        fflush(out);
    if (strcmp(how, "printed") == 0)
        fputs("result", stdout);
    if (strcmp(how, "locked") == 0)
        fopen("out.lock", "w");
    if (strcmp(how, "thread") == 0) {
        pthread_create(&thread, NULL, run_thread, &status);
        pthread_join(thread, NULL);
    }
    if (strcmp(how, "statusless") == 0) {
        pthread_create(&thread, NULL, run_thread, NULL);
        pthread_exit(NULL);
    }
    if (strcmp(how, "exit") == 0)
        exit(status);
    return status;
}
