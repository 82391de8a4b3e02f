/*
 * looper LIBRARY [--first] LOOP...: runs each of these loops of loops.c in a thread, and waits for
 * ever. With --first, its first thread runs the first loop, and another does the waiting. At
 * SIGTERM it prints how each has fared, and exits with 1 if any was disturbed.
 *
 * looper --pester PID MS: so often, until it ends, sends a looper signals that it ignores, and one
 * that a loop handles.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BURST 5

static void (*await_sigterm)(void);
static int (*report)(void);

static void *await_end(void *unused)
{
    (void)unused;
    await_sigterm();
    exit(report() > 0);
}

static bool is_named(pid_t tid, const char *line)
{
    char path[64], name[32] = "";

    snprintf(path, sizeof path, "/proc/%d/comm", tid);

    FILE *file = fopen(path, "re");
    bool is_same = file && fgets(name, sizeof name, file) && strcmp(name, line) == 0;
    if (file)
        fclose(file);
    return is_same;
}

static int pester(pid_t pid, long pause_ms)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/task", pid);
    for (DIR *tasks; (tasks = opendir(path)); closedir(tasks)) {
        for (const struct dirent *entry; (entry = readdir(tasks));) {
            pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);

            syscall(SYS_tgkill, pid, tid, SIGWINCH);
            if (is_named(tid, "handled\n"))
                syscall(SYS_tgkill, pid, tid, SIGUSR1);
        }
        for (int i = 0; i < BURST; i++)
            kill(pid, i % 2 ? SIGCHLD : SIGURG);
        kill(pid, SIGCONT);
        usleep((useconds_t)pause_ms * 1000);
    }
    return 0;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: looper LIBRARY [--first] LOOP...");
    if (strcmp(argv[1], "--pester") == 0 && argc == 4)
        return pester((pid_t)strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10));

    void *library = dlopen(argv[1], RTLD_NOW);
    if (!library)
        errx(2, "%s", dlerror());

    void *(*run)(void *) = dlsym(library, "loops_run");
    bool runs_first = strcmp(argv[2], "--first") == 0;
    pthread_t thread;
    sigset_t ending;

    report = dlsym(library, "loops_report");
    await_sigterm = dlsym(library, "loops_await_sigterm");
    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    sigprocmask(SIG_BLOCK, &ending, NULL);
    for (int i = runs_first ? 4 : 2; i < argc; i++)
        pthread_create(&thread, NULL, run, argv[i]);
    if (runs_first)
        pthread_create(&thread, NULL, await_end, NULL);

    /* Not sooner: while pthread_create blocks signals, an ignored one goes to another thread. */
    printf("%d\n", getpid());
    fflush(stdout);
    if (runs_first)
        run(argv[3]);
    await_end(NULL);
}
