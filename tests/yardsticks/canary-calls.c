/* The blocking calls in which the canary parks a thread each. */
#include "canary.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

enum {
    BIG = 4 << 20
}; /* more than a pipe or a socket buffer holds */

static int seconds;
static int semid = -1;
static char big[BIG];
static sem_t posix_sem;
static atomic_int futex_word;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void enter(struct probe *p)
{
    p->start = canary_now();
    p->entered = true;
}

static long result(long value)
{
    return value < 0 ? -errno : value;
}

#define PARK(p, call) (enter(p), result(call))
#define NEED(ok)                                                                                   \
    do {                                                                                           \
        if (!(ok))                                                                                 \
            return -errno;                                                                         \
    } while (0)
#define TIMESPEC (&(struct timespec){ seconds, 0 })
#define TIMEVAL (&(struct timeval){ seconds, 0 })

static bool pair(struct probe *p)
{
    return socketpair(AF_UNIX, SOCK_STREAM, 0, p->fd) == 0;
}

static bool sock_timeout(int fd, int option)
{
    return setsockopt(fd, SOL_SOCKET, option, TIMEVAL, sizeof(struct timeval)) == 0;
}

static long call_epoll(struct probe *p)
{
    struct epoll_event ev = { .events = EPOLLIN };
    int ep = epoll_create1(0);
    NEED(ep >= 0 && pair(p) && epoll_ctl(ep, EPOLL_CTL_ADD, p->fd[0], &ev) == 0);
    return PARK(p, epoll_wait(ep, &ev, 1, p->release ? -1 : seconds * 1000));
}

static long call_semop(struct probe *p)
{
    NEED(semid >= 0);
    return PARK(p, semop(semid, &(struct sembuf){ 0, -1, 0 }, 1));
}

static long call_semtimedop(struct probe *p)
{
    NEED(semid >= 0);
    return PARK(p, semtimedop(semid, &(struct sembuf){ 1, -1, 0 }, 1, TIMESPEC));
}

static long call_sigwait(struct probe *p)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    /* The bare system call: musl's wrappers hide EINTR by starting again. */
    return PARK(p, syscall(SYS_rt_sigtimedwait, &set, NULL, p->release ? NULL : TIMESPEC, 8));
}

static long call_recv(struct probe *p)
{
    char c;
    NEED(pair(p) && (p->release || sock_timeout(p->fd[0], SO_RCVTIMEO)));
    return PARK(p, recv(p->fd[0], &c, 1, 0));
}

static long call_read_timeo(struct probe *p)
{
    char c;
    NEED(pair(p) && sock_timeout(p->fd[0], SO_RCVTIMEO));
    return PARK(p, read(p->fd[0], &c, 1));
}

static long call_accept_timeo(struct probe *p)
{
    struct sockaddr any = { .sa_family = AF_UNIX }; /* the kernel picks a name */
    int s = socket(AF_UNIX, SOCK_STREAM, 0);
    NEED(s >= 0 && bind(s, &any, sizeof(sa_family_t)) == 0 && listen(s, 1) == 0);
    NEED(sock_timeout(s, SO_RCVTIMEO));
    return PARK(p, accept(s, NULL, NULL));
}

static long call_send_timeo(struct probe *p)
{
    NEED(pair(p) && sock_timeout(p->fd[1], SO_SNDTIMEO));
    while (send(p->fd[1], big, BIG, MSG_DONTWAIT) > 0)
        continue;
    return PARK(p, send(p->fd[1], big, 1, 0));
}

static long aio_wait(struct probe *p, long number)
{
    unsigned long ctx = 0;
    uint64_t event[4];
    NEED(syscall(SYS_io_setup, 1, &ctx) == 0);
    NEED(syscall(number, ctx, 0L, 1L, event, &(struct timespec){ 0, 0 }, NULL) == 0);
    return PARK(p, syscall(number, ctx, 1L, 1L, event, TIMESPEC, NULL));
}

static long call_io_getevents(struct probe *p)
{
    return aio_wait(p, SYS_io_getevents);
}

static long call_io_pgetevents(struct probe *p)
{
    return aio_wait(p, SYS_io_pgetevents);
}

static long call_io_uring(struct probe *p)
{
    uint64_t params[15] = { 0 };                     /* struct io_uring_params */
    uint64_t arg[3] = { 0, 0, (uintptr_t)TIMESPEC }; /* io_uring_getevents_arg */
    const unsigned flags = 1 | 8;                    /* IORING_ENTER_GETEVENTS | _EXT_ARG */
    long ring = syscall(SYS_io_uring_setup, 1, params);
    NEED(ring >= 0 && syscall(SYS_io_uring_enter, ring, 0, 0, flags, arg, sizeof arg) == 0);
    return PARK(p, syscall(SYS_io_uring_enter, ring, 0, 1, flags, arg, sizeof arg));
}

static long call_write_pipe(struct probe *p)
{
    NEED(pipe(p->fd) == 0);
    long r = PARK(p, write(p->fd[1], big, BIG));
    close(p->fd[1]);
    return r;
}

static long call_write_socket(struct probe *p)
{
    NEED(pair(p));
    long r = PARK(p, write(p->fd[1], big, BIG));
    close(p->fd[1]);
    return r;
}

static long call_waitall(struct probe *p)
{
    char two[2];
    NEED(pair(p) && write(p->fd[1], "x", 1) == 1);
    return PARK(p, recv(p->fd[0], two, 2, MSG_WAITALL));
}

static long call_tty_vtime(struct probe *p)
{
    struct termios t;
    char name[64];
    char c;
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    errno = ERANGE;
    NEED(seconds <= 25); /* VTIME is one byte of tenths */
    NEED(master >= 0 && unlockpt(master) == 0 && ptsname_r(master, name, sizeof name) == 0);
    int tty = open(name, O_RDWR | O_NOCTTY);
    NEED(tty >= 0 && tcgetattr(tty, &t) == 0);
    cfmakeraw(&t);
    t.c_cc[VMIN] = 0;
    t.c_cc[VTIME] = (cc_t)(seconds * 10);
    NEED(tcsetattr(tty, TCSANOW, &t) == 0);
    return PARK(p, read(tty, &c, 1));
}

static long call_read_pipe(struct probe *p)
{
    char c;
    NEED(pipe(p->fd) == 0);
    return PARK(p, read(p->fd[0], &c, 1));
}

static long call_futex(struct probe *p)
{
    int idle = 0;
    if (p->release)
        return PARK(p, syscall(SYS_futex, &futex_word, FUTEX_WAIT_PRIVATE, 0, NULL));
    return PARK(p, syscall(SYS_futex, &idle, FUTEX_WAIT_PRIVATE, 0, TIMESPEC));
}

static long call_flock(struct probe *p)
{
    char path[64];
    p->fd[0] = memfd_create("lock", 0);
    NEED(p->fd[0] >= 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", p->fd[0]);
    p->fd[1] = open(path, O_RDWR);
    NEED(p->fd[1] >= 0 && flock(p->fd[0], LOCK_EX) == 0);
    return PARK(p, flock(p->fd[1], LOCK_EX));
}

static long call_nanosleep(struct probe *p)
{
    return PARK(p, nanosleep(TIMESPEC, NULL));
}

static long call_poll(struct probe *p)
{
    return PARK(p, poll(NULL, 0, seconds * 1000));
}

static long call_select(struct probe *p)
{
    return PARK(p, select(0, NULL, NULL, NULL, TIMEVAL));
}

static long call_sem_wait(struct probe *p)
{
    return PARK(p, sem_wait(&posix_sem));
}

static long call_mutex(struct probe *p)
{
    return PARK(p, pthread_mutex_lock(&mutex));
}

static long call_pause(struct probe *p)
{
    return PARK(p, pause());
}

/* How the calls with no timeout are released. */

static void release_byte(struct probe *p)
{
    if (write(p->fd[1], "x", 1) != 1)
        perror("write");
}

static void release_drain(struct probe *p)
{
    char b[65536];
    while (read(p->fd[0], b, sizeof b) > 0)
        continue;
}

static void release_semop(struct probe *p)
{
    (void)p;
    semop(semid, &(struct sembuf){ 0, 1, 0 }, 1);
}

static void release_usr1(struct probe *p)
{
    pthread_kill(p->thread, SIGUSR1);
}

static void release_usr2(struct probe *p)
{
    pthread_kill(p->thread, SIGUSR2);
}

static void release_sem(struct probe *p)
{
    (void)p;
    sem_post(&posix_sem);
}

static void release_mutex(struct probe *p)
{
    (void)p;
    pthread_mutex_unlock(&mutex);
}

static void release_flock(struct probe *p)
{
    flock(p->fd[0], LOCK_UN);
}

static void release_futex(struct probe *p)
{
    /* The word never changes, so wake until the waiter has been caught. */
    while (!p->done && syscall(SYS_futex, &futex_word, FUTEX_WAKE_PRIVATE, 1) == 0)
        usleep(1000);
}

static struct probe probes[] = {
    { .name = "epoll_wait", .call = call_epoll, .release = release_byte, .want = 1 },
    { .name = "epoll_timed", .call = call_epoll },
    { .name = "semop", .call = call_semop, .release = release_semop },
    { .name = "semtimedop", .call = call_semtimedop, .want = -EAGAIN },
    { .name = "sigwaitinfo", .call = call_sigwait, .release = release_usr1, .want = SIGUSR1 },
    { .name = "sigtimedwait", .call = call_sigwait, .want = -EAGAIN },
    { .name = "recv_rcvtimeo", .call = call_recv, .want = -EAGAIN },
    { .name = "read_rcvtimeo", .call = call_read_timeo, .want = -EAGAIN },
    { .name = "accept_rcvtimeo", .call = call_accept_timeo, .want = -EAGAIN },
    { .name = "send_sndtimeo", .call = call_send_timeo, .want = -EAGAIN },
    { .name = "io_getevents", .call = call_io_getevents },
    { .name = "io_uring_enter", .call = call_io_uring, .want = -ETIME },
    { .name = "write_pipe", .call = call_write_pipe, .release = release_drain, .want = BIG },
    { .name = "write_socket", .call = call_write_socket, .release = release_drain, .want = BIG },
    { .name = "recv_waitall", .call = call_waitall, .release = release_byte, .want = 2 },
    { .name = "io_pgetevents", .call = call_io_pgetevents },
    { .name = "read_tty_vtime", .call = call_tty_vtime },
    { .name = "select", .call = call_select },
    { .name = "poll", .call = call_poll },
    { .name = "nanosleep", .call = call_nanosleep },
    { .name = "futex_timed", .call = call_futex, .want = -ETIMEDOUT },
    { .name = "futex", .call = call_futex, .release = release_futex },
    { .name = "sem_wait", .call = call_sem_wait, .release = release_sem },
    { .name = "mutex_lock", .call = call_mutex, .release = release_mutex },
    { .name = "pause", .call = call_pause, .release = release_usr2, .want = -EINTR },
    { .name = "flock", .call = call_flock, .release = release_flock },
    { .name = "read_pipe", .call = call_read_pipe, .release = release_byte, .want = 1 },
    { .name = "recv", .call = call_recv, .release = release_byte, .want = 1 },
};

static void remove_semaphores(void)
{
    if (semid >= 0)
        semctl(semid, 0, IPC_RMID);
}

static void on_release(int number)
{
    (void)number;
}

static void on_fatal(int number)
{
    remove_semaphores();
    raise(number);
}

struct probes calls_prepare(int timeout_s)
{
    const struct sigaction fatal = { .sa_handler = on_fatal, .sa_flags = (int)SA_RESETHAND };

    seconds = timeout_s;
    semid = semget(IPC_PRIVATE, 2, 0600);
    atexit(remove_semaphores);
    sigaction(SIGINT, &fatal, NULL);
    sigaction(SIGTERM, &fatal, NULL);
    sigaction(SIGPIPE, &fatal, NULL);
    signal(SIGUSR2, on_release);
    sem_init(&posix_sem, 0, 0);
    pthread_mutex_lock(&mutex);
    return (struct probes){ probes, probes + sizeof probes / sizeof *probes };
}
