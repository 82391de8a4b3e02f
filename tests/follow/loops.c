/*
 * A library whose threads tick, each in its own kind of call, and note every call that fails, comes
 * back short or early, or loses its timeout. looper.c loads it.
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PERIOD_MS 100
#define SOCKET_PERIOD_MS 600
#define LONG_PERIOD_MS 2000
#define EARLY_MS 10 /* a socket's timeout is counted in the kernel's ticks */
#define LATE_MS 750
#define LARGE (16 * 1024)

static const struct timespec period = { .tv_nsec = PERIOD_MS * 1000000L };

struct loop {
    const char *name;
    bool (*turn)(struct loop *loop); /* false if it was disturbed */
    void (*prepare)(struct loop *loop);
    int waits_ms; /* how long a turn takes; if 0, a sleep follows it */
    int fd[2], set;
    void *frame;
    atomic_bool is_started;
    atomic_long turns, spoilt, late, began_ms;
};

static long now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static int must(int result)
{
    if (result < 0)
        err(2, "cannot prepare a loop");
    return result;
}

static void make_pipe(struct loop *loop)
{
    must(pipe(loop->fd));
}

static void make_pair(struct loop *loop)
{
    struct timeval timeout = { .tv_usec = SOCKET_PERIOD_MS * 1000L };

    must(socketpair(AF_UNIX, SOCK_STREAM, 0, loop->fd));
    must(setsockopt(loop->fd[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout));
}

static void make_set(struct loop *loop, int fd)
{
    loop->set = must(epoll_create1(0));
    must(epoll_ctl(loop->set, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN }));
}

static void make_event_set(struct loop *loop)
{
    make_set(loop, must(eventfd(0, 0)));
}

static void make_timer(struct loop *loop)
{
    loop->fd[0] = must(timerfd_create(CLOCK_MONOTONIC, 0));
    make_set(loop, loop->fd[0]);
}

static void make_bound_socket(struct loop *loop)
{
    struct sockaddr_in any = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };

    loop->fd[0] = must(socket(AF_INET, SOCK_STREAM, 0));
    must(bind(loop->fd[0], (struct sockaddr *)&any, sizeof any));
}

static void make_listener(struct loop *loop)
{
    make_bound_socket(loop);
    must(listen(loop->fd[0], 1));
    make_set(loop, loop->fd[0]);
}

static void open_file(struct loop *loop)
{
    loop->fd[0] = must(open(loop->name, O_RDWR | O_CREAT, 0644));
}

static void open_fifo(struct loop *loop)
{
    must(mkfifo(loop->name, 0644));
    open_file(loop);
}

static void open_inotify(struct loop *loop)
{
    loop->fd[0] = must(inotify_init());
}

static void use_input(struct loop *loop)
{
    loop->fd[0] = STDIN_FILENO;
}

static void map_file(struct loop *loop)
{
    open_file(loop);
    if (mmap(NULL, 1, PROT_READ, MAP_SHARED, loop->fd[0], 0) == MAP_FAILED)
        err(2, "mmap");
}

static void *drain(void *argument)
{
    static char block[LARGE];
    const struct loop *loop = argument;

    while (read(loop->fd[0], block, sizeof block) > 0)
        continue;
    return NULL;
}

static void make_drained_pipe(struct loop *loop)
{
    pthread_t thread;

    make_pipe(loop);
    must(fcntl(loop->fd[1], F_SETPIPE_SZ, LARGE / 4));
    must(-pthread_create(&thread, NULL, drain, loop));
}

static bool in_nanosleep(struct loop *loop)
{
    (void)loop;
    return nanosleep(&period, NULL) == 0;
}

static bool in_futex(struct loop *loop)
{
    return syscall(SYS_futex, &loop->set, 0, loop->set, &period) < 0 && errno == ETIMEDOUT;
}

static bool in_poll(struct loop *loop)
{
    return poll(&(struct pollfd){ loop->fd[0], POLLIN, 0 }, 1, PERIOD_MS) == 0;
}

static bool in_select(struct loop *loop)
{
    fd_set readable;

    FD_ZERO(&readable);
    FD_SET(loop->fd[0], &readable);
    return pselect(loop->fd[0] + 1, &readable, NULL, NULL, &period, NULL) == 0;
}

/* Its frame can be unwound only with a register that /proc does not show. */
static bool in_epoll(struct loop *loop)
{
    loop->frame = __builtin_frame_address(0);
    return epoll_wait(loop->set, &(struct epoll_event){ 0 }, 1, loop->waits_ms) == 0;
}

static bool in_timer(struct loop *loop)
{
    uint64_t count;

    return timerfd_settime(loop->fd[0], 0, &(struct itimerspec){ .it_value = period }, NULL) == 0 &&
           epoll_wait(loop->set, &(struct epoll_event){ 0 }, 1, -1) == 1 &&
           read(loop->fd[0], &count, sizeof count) == sizeof count;
}

static bool in_recv(struct loop *loop)
{
    return recv(loop->fd[0], &(char){ 0 }, 1, 0) < 0 && errno == EAGAIN;
}

static bool in_sigtimedwait(struct loop *loop)
{
    sigset_t none;

    sigemptyset(&none);
    return sigtimedwait(&none, NULL, loop->waits_ms < 0 ? NULL : &period) < 0 && errno == EAGAIN;
}

/* It can be attached to while it sleeps, and must be let go before its next call. */
static bool sleep_and_sigwait(struct loop *loop)
{
    return in_nanosleep(loop) && in_sigtimedwait(loop);
}

static bool write_large(struct loop *loop)
{
    static const char block[LARGE];

    /* Seldom, or it would be work. */
    return loop->turns % 10 || write(loop->fd[1], block, sizeof block) == sizeof block;
}

static bool write_log(struct loop *loop)
{
    FILE *log = fopen(loop->name, "a");

    tzset();
    return log && fputs("alive\n", log) >= 0 && fclose(log) == 0 && !isatty(STDERR_FILENO);
}

static bool read_own_state(struct loop *loop)
{
    int fd = open("/proc/self/statm", O_RDONLY);

    (void)loop;
    return read(fd, &(char){ 0 }, 1) == 1 && close(fd) == 0 && kill(getpid(), 0) == 0;
}

static bool make_many_calls(struct loop *loop)
{
    (void)loop;
    for (int i = 0; i < 1000; i++)
        syscall(SYS_getppid);
    return true;
}

static bool stat_file(struct loop *loop)
{
    (void)loop;
    return stat("cache/lock", &(struct stat){ 0 }) < 0;
}

static bool stat_seldom(struct loop *loop)
{
    return loop->turns % 20 != 19 || access("seldom", F_OK) < 0;
}

static bool create_file(struct loop *loop)
{
    return open(loop->name, O_WRONLY | O_CREAT | O_EXCL, 0644) < 0;
}

static bool open_missing(struct loop *loop)
{
    (void)loop;
    return open("missing/log", O_WRONLY | O_CREAT, 0644) < 0;
}

static bool read_file(struct loop *loop)
{
    return read(loop->fd[0], &(char){ 0 }, 1) == 0;
}

static bool fstat_file(struct loop *loop)
{
    return fstat(loop->fd[0], &(struct stat){ 0 }) == 0;
}

static bool lock_file(struct loop *loop)
{
    return flock(loop->fd[0], LOCK_EX | LOCK_NB) == 0;
}

static bool sleep_and_lock(struct loop *loop)
{
    return poll(NULL, 0, LONG_PERIOD_MS) == 0 && lock_file(loop);
}

static bool control_file(struct loop *loop)
{
    return ioctl(loop->fd[0], TIOCGPGRP, &(pid_t){ 0 }) < 0;
}

static bool peek_at(struct loop *loop)
{
    return poll(&(struct pollfd){ loop->fd[0], POLLIN, 0 }, 1, 0) == 0;
}

static bool signal_parent(struct loop *loop)
{
    (void)loop;
    return kill(getppid(), 0) == 0;
}

/* To a port of its own, on which it does not listen. */
static bool connect_in_vain(struct loop *loop)
{
    struct sockaddr_in own;
    int fd = socket(AF_INET, SOCK_STREAM, 0);

    getsockname(loop->fd[0], (struct sockaddr *)&own, &(socklen_t){ sizeof own });
    return connect(fd, (struct sockaddr *)&own, sizeof own) < 0 && close(fd) == 0;
}

static bool start_process(struct loop *loop)
{
    pid_t child = fork();

    (void)loop;
    if (child == 0)
        _exit(0);
    return waitpid(child, NULL, 0) == child;
}

static _Thread_local volatile sig_atomic_t was_handled;

static void handle(int number)
{
    was_handled = number;
}

static void catch_signal(struct loop *loop)
{
    sigset_t caught;

    sigemptyset(&caught);
    sigaddset(&caught, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &caught, NULL);
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handle, .sa_flags = SA_RESTART }, NULL);
    make_event_set(loop);
}

/* It must fail just when the handler has run. */
static bool in_handled_epoll(struct loop *loop)
{
    sigset_t others;

    sigemptyset(&others);
    sigaddset(&others, SIGTERM);
    was_handled = false;

    int result = epoll_pwait(loop->set, &(struct epoll_event){ 0 }, 1, LATE_MS / 2, &others);
    return was_handled ? result < 0 && errno == EINTR : result == 0;
}

static struct loop loops[] = {
    /* These look at nothing outside. */
    { "nanosleep", in_nanosleep, .waits_ms = PERIOD_MS },
    { "futex", in_futex, .waits_ms = PERIOD_MS },
    { "poll", in_poll, make_pipe, .waits_ms = PERIOD_MS },
    { "select", in_select, make_pair, .waits_ms = PERIOD_MS },
    { "epoll", in_epoll, make_event_set, .waits_ms = PERIOD_MS },
    { "slow_epoll", in_epoll, make_event_set, .waits_ms = LONG_PERIOD_MS },
    { "endless_epoll", in_epoll, make_event_set, .waits_ms = -1 },
    { "timerfd", in_timer, make_timer, .waits_ms = PERIOD_MS },
    { "recv", in_recv, make_pair, .waits_ms = SOCKET_PERIOD_MS },
    { "handled", in_handled_epoll, .prepare = catch_signal },
    { "log", .turn = write_log },
    { "own_state", .turn = read_own_state },

    /* These cannot be followed. */
    { "sigtimedwait", in_sigtimedwait, .waits_ms = PERIOD_MS },
    { "sleep_sigwait", sleep_and_sigwait, .waits_ms = 2 * PERIOD_MS },
    { "sigwait", in_sigtimedwait, .waits_ms = -1 },
    { "large_write", write_large, .prepare = make_drained_pipe },
    { "many_calls", .turn = make_many_calls },

    /* These have errands. */
    { "stat", .turn = stat_file },
    { "seldom_stat", .turn = stat_seldom },
    { "create", create_file, .prepare = open_file },
    { "open", .turn = open_missing },
    { "read", read_file, .prepare = open_file },
    { "fstat", fstat_file, .prepare = open_file },
    { "flock", lock_file, .prepare = open_file },
    { "slow_flock", sleep_and_lock, open_file, .waits_ms = LONG_PERIOD_MS },
    { "ioctl", control_file, .prepare = open_file },
    { "fifo", peek_at, .prepare = open_fifo },
    { "inotify", peek_at, .prepare = open_inotify },
    { "input", peek_at, .prepare = use_input },
    { "listener", in_epoll, make_listener, .waits_ms = PERIOD_MS },
    { "kill", .turn = signal_parent },
    { "connect", connect_in_vain, .prepare = make_bound_socket },
    { "fork", .turn = start_process },
    { "mapped", in_nanosleep, map_file, .waits_ms = PERIOD_MS },
};
#define END (loops + sizeof loops / sizeof *loops)

static bool is_late(const struct loop *loop)
{
    return loop->waits_ms >= 0 && now_ms() - loop->began_ms > loop->waits_ms + LATE_MS;
}

void *loops_run(void *name);
void *loops_run(void *name)
{
    struct loop *loop = loops;

    while (strcmp(loop->name, name) != 0) {
        if (++loop == END)
            errx(2, "no such loop: %s", (const char *)name);
    }
    if (loop->prepare)
        loop->prepare(loop);
    loop->began_ms = now_ms();
    loop->is_started = true;
    prctl(PR_SET_NAME, loop->name);
    for (;; loop->turns++) {
        loop->began_ms = now_ms();
        loop->spoilt += !loop->turn(loop) || now_ms() - loop->began_ms < loop->waits_ms - EARLY_MS;
        loop->late += is_late(loop);
        if (loop->waits_ms == 0)
            nanosleep(&period, NULL);
    }
}

static sem_t ended;

static void end(int number)
{
    (void)number;
    sem_post(&ended);
}

/* The handler is the library's, or its threads might seem to hold a function of the user's. */
void loops_await_sigterm(void);
void loops_await_sigterm(void)
{
    sigset_t none;

    sem_init(&ended, 0, 0);
    signal(SIGTERM, end);
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    while (sem_wait(&ended) < 0)
        continue;
}

/* Prints a line for each loop, and returns how many were disturbed. */
int loops_report(void);
int loops_report(void)
{
    int count = 0;

    for (const struct loop *loop = loops; loop < END; loop++) {
        if (!loop->is_started)
            continue;

        long spoilt = loop->spoilt, late = loop->late + is_late(loop);
        printf("%-16s %s: %ld turns, %ld spoilt, %ld late\n", loop->name,
               spoilt || late ? "DISTURBED" : "ok", (long)loop->turns, spoilt, late);
        count += spoilt || late;
    }
    return count;
}
