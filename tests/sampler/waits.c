/* One named thread in each kind of wait. Prints "ready" when all are asleep. */
#include <fcntl.h>
#include <link.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define HOUR 3600

static pthread_mutex_t plain, recursive, errorcheck, robust, inheriting, cond_mutex;
static pthread_rwlock_t written = PTHREAD_RWLOCK_INITIALIZER, shared = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t fresh = PTHREAD_COND_INITIALIZER, used = PTHREAD_COND_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_barrier_t barrier;
static sem_t semaphore;
static pthread_t owner;
static FILE *stream;
static pid_t peer;
static int empty[2], full[2], sockets[2], terminal, epoll;
static struct timespec later;
static char bytes[1 << 20];

/* Not libc's locks, though they are laid out just like them. */
static struct {
    _Alignas(8) uint32_t word;
    uint32_t count, tid, users, rest[6];
} like_mutex = { .word = 2, .users = 1 }, beside_tid = { .word = 2 };
static struct {
    uint32_t word, count;
    pthread_t thread;
} like_stream = { .word = 2, .count = 1 };
static _Alignas(8) uint32_t top_bit[4] = { FUTEX_WAITERS, 1 }, bare[16];

static void rest(void)
{
    for (;;)
        pause();
}

static int rest_in_loader(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)info, (void)size, (void)data;
    pthread_once(&once, rest);
    return 0;
}

static void own_everything(void)
{
    like_mutex.tid = beside_tid.tid = (uint32_t)syscall(SYS_gettid);
    like_stream.thread = owner = pthread_self();
    pthread_mutex_lock(&plain);
    pthread_mutex_lock(&recursive);
    pthread_mutex_lock(&errorcheck);
    pthread_mutex_lock(&robust);
    pthread_mutex_lock(&inheriting);
    pthread_rwlock_wrlock(&written);
    pthread_rwlock_rdlock(&shared);
    flockfile(stream);
    dl_iterate_phdr(rest_in_loader, NULL);
}

static int await_cond(pthread_cond_t *cond, const struct timespec *deadline)
{
    pthread_mutex_lock(&cond_mutex);
    int error = deadline ? pthread_cond_timedwait(cond, &cond_mutex, deadline)
                         : pthread_cond_wait(cond, &cond_mutex);
    pthread_mutex_unlock(&cond_mutex);
    return error;
}

static long await_word(uint32_t *word, const struct timespec *timeout)
{
    return syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, *word, timeout, NULL, 0);
}

static int await_set(struct timeval *timeout)
{
    fd_set set;

    FD_ZERO(&set);
    FD_SET(empty[0], &set);
    return select(empty[0] + 1, &set, NULL, NULL, timeout);
}

static int await_signal(void)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    return sigwaitinfo(&set, NULL);
}

static atomic_int newest_stat;

static void announce(const char *name)
{
    prctl(PR_SET_NAME, name);
    newest_stat = open("/proc/thread-self/stat", O_RDONLY);
}

static void await_sleep(int stat)
{
    char text[64] = "";

    while (pread(stat, text, sizeof text - 1, 0) > 0 && !strstr(text, ") S "))
        usleep(500);
}

static void start(void *(*body)(void *))
{
    pthread_t thread;

    newest_stat = 0;
    if (pthread_create(&thread, NULL, body, NULL) != 0)
        abort();
    while (!newest_stat)
        usleep(500);
    await_sleep(newest_stat);
}

#define WAITS(X)                                                                                   \
    X(owner, (own_everything(), 0))                                                                \
    X(mutex, pthread_mutex_lock(&plain))                                                           \
    X(mutex_timed, pthread_mutex_timedlock(&plain, &later))                                        \
    X(recursive, pthread_mutex_lock(&recursive))                                                   \
    X(errorcheck, pthread_mutex_lock(&errorcheck))                                                 \
    X(robust, pthread_mutex_lock(&robust))                                                         \
    X(inheriting, pthread_mutex_lock(&inheriting))                                                 \
    X(read_written, pthread_rwlock_rdlock(&written))                                               \
    X(write_written, pthread_rwlock_wrlock(&written))                                              \
    X(write_shared, pthread_rwlock_wrlock(&shared))                                                \
    X(cond, await_cond(&fresh, NULL))                                                              \
    X(cond_timed, await_cond(&fresh, &later))                                                      \
    X(semaphore, sem_wait(&semaphore))                                                             \
    X(semaphore_timed, sem_timedwait(&semaphore, &later))                                          \
    X(join, pthread_join(owner, NULL))                                                             \
    X(barrier, pthread_barrier_wait(&barrier))                                                     \
    X(once, pthread_once(&once, rest))                                                             \
    X(stdio, fputs("text", stream))                                                                \
    X(loader, dl_iterate_phdr(rest_in_loader, NULL))                                               \
    X(futex, await_word(bare + 8, NULL))                                                           \
    X(futex_timed, await_word(bare + 8, &(struct timespec){ .tv_sec = HOUR }))                     \
    X(beside_tid, await_word(&beside_tid.word, NULL))                                              \
    X(like_mutex, await_word(&like_mutex.word, NULL))                                              \
    X(like_stream, await_word(&like_stream.word, NULL))                                            \
    X(top_bit, await_word(top_bit, NULL))                                                          \
    X(child, waitpid(peer, NULL, 0))                                                               \
    X(pipe_read, read(empty[0], bytes, 1))                                                         \
    X(pipe_write, write(full[1], bytes, sizeof bytes))                                             \
    X(file_lock, flock(open("lock", O_RDONLY), LOCK_EX))                                           \
    X(socket, recv(sockets[0], bytes, 1, 0))                                                       \
    X(poll, poll(&(struct pollfd){ .fd = empty[0], .events = POLLIN }, 1, -1))                     \
    X(poll_timed, poll(&(struct pollfd){ .fd = empty[0], .events = POLLIN }, 1, HOUR * 1000))      \
    X(select, await_set(NULL))                                                                     \
    X(select_timed, await_set(&(struct timeval){ .tv_sec = HOUR }))                                \
    X(epoll, epoll_wait(epoll, &(struct epoll_event){ 0 }, 1, -1))                                 \
    X(epoll_timed, epoll_wait(epoll, &(struct epoll_event){ 0 }, 1, HOUR * 1000))                  \
    X(sleep, sleep(HOUR))                                                                          \
    X(nanosleep, syscall(SYS_nanosleep, &(struct timespec){ .tv_sec = HOUR }, NULL, NULL))         \
    X(sigwait, await_signal())                                                                     \
    X(tty, read(terminal, bytes, 1))                                                               \
    X(eventfd, read(eventfd(0, 0), bytes, 8))                                                      \
    X(cond_again, await_cond(&used, NULL))

/* A call that a stop interrupts is made again. */
#define DEFINE(name, call)                                                                         \
    static void *in_##name(void *unused)                                                           \
    {                                                                                              \
        static volatile long result;                                                               \
        for (announce(#name);; result = result + (call))                                           \
            (void)unused;                                                                          \
    }
WAITS(DEFINE)

static void init_mutex(pthread_mutex_t *mutex, int (*set)(pthread_mutexattr_t *, int), int value)
{
    pthread_mutexattr_t attributes;

    pthread_mutexattr_init(&attributes);
    if (set(&attributes, value) != 0 || pthread_mutex_init(mutex, &attributes) != 0)
        abort();
}

/* The peer has the file lock, and the other end of every channel. */
static void start_peer(void)
{
    int lock = open("lock", O_RDONLY | O_CREAT, 0600);

    if (flock(lock, LOCK_EX) || pipe(empty) || pipe(full) ||
        socketpair(AF_UNIX, SOCK_STREAM, 0, sockets))
        abort();
    peer = fork();
    close(empty[peer != 0]);
    close(full[peer == 0]);
    close(sockets[peer != 0]);
    if (peer == 0) {
        prctl(PR_SET_NAME, "peer");
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        rest();
    }
    close(lock);
}

int main(void)
{
    prctl(PR_SET_NAME, "main");
    start_peer();
    later.tv_sec = time(NULL) + HOUR;
    stream = fopen("/dev/null", "w");
    terminal = posix_openpt(O_RDWR | O_NOCTTY);
    unlockpt(terminal);
    terminal = open(ptsname(terminal), O_RDWR | O_NOCTTY);
    epoll = epoll_create1(0);
    epoll_ctl(epoll, EPOLL_CTL_ADD, empty[0], &(struct epoll_event){ .events = EPOLLIN });
    sem_init(&semaphore, 0, 0);
    pthread_barrier_init(&barrier, NULL, 2);
    init_mutex(&recursive, pthread_mutexattr_settype, PTHREAD_MUTEX_RECURSIVE);
    init_mutex(&errorcheck, pthread_mutexattr_settype, PTHREAD_MUTEX_ERRORCHECK);
    init_mutex(&robust, pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);
    init_mutex(&inheriting, pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT);

#define START(name, call) start(in_##name);
    WAITS(START)

    /* After one wake-up, glibc's waiter sleeps on the futex of the second group. */
    pthread_cond_signal(&used);
    await_sleep(newest_stat);
    puts("ready");
    fflush(stdout);
    rest();
}
