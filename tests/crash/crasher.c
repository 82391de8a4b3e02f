/* crasher MODE: crashes, or nearly does, in the way that MODE names. The tests compile it. */
#include <assert.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static int *volatile nowhere = (int *)8;
static void (*volatile no_function)(void);
static volatile int zero, counter;
static sigjmp_buf recovery;
static pthread_barrier_t started;
static pid_t idler;

void store(void)
{
    *nowhere = 1; /* line: store */
}

static void check(void)
{
    assert(zero == 1); /* line: check */
}

static void recurse(void) /* NOLINT(misc-no-recursion) */
{
    if (!zero)
        recurse();
    counter++;
}

static void jump(void)
{
    no_function(); /* line: jump */
}

static void divide(void)
{
    counter /= zero; /* line: divide */
}

static void trap(void)
{
    __builtin_trap(); /* line: trap */
}

static void read_past_file(void)
{
    const int *page = mmap(NULL, 4096, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
    counter = *page; /* line: read_past_file */
}

static void handle(void (*handler)(int))
{
    static char stack[1 << 16];

    sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
    sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK }, NULL);
}

static void give_up(int number)
{
    (void)number;
    abort();
}

static void raise_again(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void recover(int number)
{
    siglongjmp(recovery, number);
}

static void handler_aborts(void)
{
    handle(give_up);
    store();
}

static void handler_raises(void)
{
    handle(raise_again);
    store();
}

static void survive(void)
{
    handle(recover);
    if (!sigsetjmp(recovery, 1))
        store();
}

static void survive_then_check(void)
{
    survive();
    check();
}

static void *idle(void *unused)
{
    idler = gettid();
    survive();
    pthread_barrier_wait(&started);
    pause();
    return unused;
}

static void *store_in_thread(void *unused)
{
    store();
    return unused;
}

#ifdef SYS_pause
#define PAUSE_CALL SYS_pause
#else
#define PAUSE_CALL SYS_ppoll
#endif

static bool is_asleep(pid_t tid)
{
    char path[64], text[32] = "";

    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", tid);
    FILE *file = fopen(path, "r");
    if (!file)
        exit(EXIT_FAILURE);
    bool asleep = fgets(text, sizeof text, file) && strtol(text, NULL, 10) == PAUSE_CALL;
    fclose(file);
    return asleep;
}

static void among_threads(void)
{
    pthread_t thread;

    pthread_barrier_init(&started, NULL, 2);
    pthread_create(&thread, NULL, idle, NULL);
    pthread_barrier_wait(&started);
    while (!is_asleep(idler))
        usleep(1000);
    signal(SIGSEGV, SIG_DFL);
    pthread_create(&thread, NULL, store_in_thread, NULL);
    pthread_join(thread, NULL);
}

/* Its exit status says whether the wait for standard input was disturbed. */
static void await_input(void)
{
    struct epoll_event event = { .events = EPOLLIN };
    int epoll = epoll_create1(0);

    epoll_ctl(epoll, EPOLL_CTL_ADD, STDIN_FILENO, &event);
    exit(epoll_wait(epoll, &event, 1, -1) != 1);
}

static void count(int number)
{
    (void)number;
    counter++;
}

/* Takes signals without a break until the file `enough` appears, and fails if one is lost. */
static void take_signals(void)
{
    signal(SIGUSR1, count);
    for (int sent = 1; access("enough", F_OK) < 0; sent++) {
        survive();
        raise(SIGUSR1);
        if (counter != sent)
            exit(EXIT_FAILURE);
        if (sent == 100)
            fclose(fopen("going", "w"));
    }
}

#define MODE(function)                                                                             \
    {                                                                                              \
#function, function                                                                        \
    }

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {
        MODE(store),
        MODE(check),
        MODE(recurse),
        MODE(jump),
        MODE(divide),
        MODE(trap),
        MODE(read_past_file),
        MODE(handler_aborts),
        MODE(handler_raises),
        MODE(survive),
        MODE(survive_then_check),
        MODE(among_threads),
        MODE(await_input),
        MODE(take_signals),
    };

    for (size_t i = 0; argc == 2 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(argv[1], modes[i].name) == 0) {
            modes[i].run();
            return EXIT_SUCCESS;
        }
    }
    return 2;
}
