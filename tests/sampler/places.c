/* A process in the place that its argument names. Prints "ready" just before it gets there. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))

/* Touched after a call, so that the call is no jump. */
static volatile unsigned long counter;
static volatile sig_atomic_t received, sent = -1;

static void ready(void)
{
    if (write(STDOUT_FILENO, "ready\n", 6) < 0)
        abort();
}

FRAME static void inner(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&mutex);
    ready();
    pthread_mutex_lock(&mutex);
    counter++;
}

FRAME static void outer(void)
{
    inner();
    counter++;
}

FRAME static void *survivor(void *unused)
{
    prctl(PR_SET_NAME, "survivor");
    outer();
    return unused;
}

FRAME static void leave_a_thread(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, survivor, NULL);
    pthread_exit(NULL);
}

FRAME static void handler(int signal)
{
    outer(); /* NOLINT(bugprone-signal-handler,cert-sig30-c): it is meant to stick */
    received = signal;
}

FRAME static void interrupted(void)
{
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler }, NULL);
    raise(SIGUSR1);
    counter++;
}

FRAME static void spin(unsigned long rounds)
{
    while (rounds-- > 0)
        counter++;
}

/* It is ready once nearly all its CPU time is user time. */
FRAME static void compute(void)
{
    while (clock() < CLOCKS_PER_SEC / 2)
        spin(10000000);
    ready();
    for (;;)
        spin(-1UL);
}

/* A stop would cut a call short, and so end the process. */
FRAME static void draw_random(void)
{
    static char bytes[1 << 20];

    ready();
    while (getrandom(bytes, sizeof bytes, 0) == sizeof bytes)
        continue;
}

FRAME static void lend_memory(void)
{
    /* NOLINTBEGIN(clang-analyzer-*,bugprone-*,cert-*): the child is meant to linger */
    if (vfork() == 0) {
        ready();
        while (access("release", F_OK) != 0)
            usleep(10000);
        _exit(0);
    }
    /* NOLINTEND(clang-analyzer-*,bugprone-*,cert-*) */
    counter++;
}

static void count_signal(int signal, siginfo_t *info, void *context)
{
    (void)context;
    if (signal == SIGRTMIN)
        received++;
    else
        sent = info->si_value.sival_int;
}

/* A child queues signals until the file "release" appears, and then says how many. */
FRAME static void count_signals(void)
{
    struct sigaction action = { .sa_sigaction = count_signal, .sa_flags = SA_SIGINFO };
    pid_t parent = getpid();

    sigfillset(&action.sa_mask);
    sigaction(SIGRTMIN, &action, NULL);
    sigaction(SIGRTMIN + 1, &action, NULL);
    if (fork() == 0) {
        union sigval total = { 0 };

        for (ready(); access("release", F_OK) != 0; usleep(20)) {
            for (int i = 0; i < 20; i++)
                total.sival_int += sigqueue(parent, SIGRTMIN, total) == 0;
        }
        while (sigqueue(parent, SIGRTMIN + 1, total) != 0)
            usleep(1000);
        _exit(0);
    }
    while (sent < 0)
        spin(1000);
    printf("received %d of %d\n", received, sent);
    exit(received != sent);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*go)(void);
    } places[] = {
        { "blocked", outer },         { "zombie", leave_a_thread }, { "handler", interrupted },
        { "compute", compute },       { "random", draw_random },    { "vfork", lend_memory },
        { "signals", count_signals },
    };

    for (size_t i = 0; argc > 1 && i < sizeof places / sizeof *places; i++) {
        if (strcmp(argv[1], places[i].name) == 0)
            places[i].go();
    }
    return 0;
}
