/*
 * crowd SHAPE COUNT [healthy]: a deadlock among many processes or sockets. Prints "ready". If it is
 * healthy, the child that is forked last sleeps for an hour instead, and then ends the waits.
 *
 *   pipe       COUNT children read a pipe whose write end they all have.
 *   flock      COUNT children want a lock that they all have inherited.
 *   pipes      COUNT children each read a pipe, whose write end their younger siblings have.
 *   semaphore  COUNT children wait on a semaphore in shared memory.
 *   eventfd    COUNT children read an eventfd.
 *   unix, tcp  A parent and a child each have one end of COUNT connections in an epoll set.
 */
#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct crowd {
    int count;
    bool is_healthy;
};

static int must(long result, const char *what)
{
    if (result < 0)
        err(2, "%s", what);
    return (int)result;
}

static void say_ready(void)
{
    puts("ready");
    fflush(stdout);
}

static bool is_child(void)
{
    return must(fork(), "fork") == 0;
}

/* Forks them all. True in the children that are to wait; the healthy one ends the job instead. */
static bool is_waiter(struct crowd crowd)
{
    for (int i = 0; i < crowd.count; i++) {
        if (is_child())
            return true;
    }
    if (crowd.is_healthy && is_child()) {
        sleep(3600);
        exit(0);
    }
    say_ready();
    return false;
}

static void read_once(int fd)
{
    uint64_t data;

    exit(read(fd, &data, sizeof data) < 0);
}

static void share_pipe(struct crowd crowd)
{
    int ends[2];

    must(pipe(ends), "pipe");
    if (is_waiter(crowd))
        read_once(ends[0]);
    close(ends[1]);
    read_once(ends[0]);
}

static int open_again(int fd)
{
    char path[32];

    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return must(open(path, O_RDONLY), path);
}

static void share_flock(struct crowd crowd)
{
    int held = must(memfd_create("lock", 0), "memfd_create");

    must(flock(held, LOCK_EX), "flock");
    is_waiter(crowd);
    must(flock(open_again(held), LOCK_EX), "flock");
}

/* The parent closes its first pipe, and expects the first child to see the end of it. */
static void inherit_pipes(struct crowd crowd)
{
    int ends[2], first_pipe = -1;
    pid_t first_child = 0;

    for (int i = 0; i < crowd.count; i++) {
        must(pipe(ends), "pipe");

        pid_t child = must(fork(), "fork");
        close(ends[child ? 0 : 1]);
        if (!child)
            read_once(ends[0]);
        if (i == 0) {
            first_pipe = ends[1];
            first_child = child;
        }
    }
    is_waiter((struct crowd){ 0, crowd.is_healthy });
    close(first_pipe);
    waitpid(first_child, NULL, 0);
}

static void share_semaphore(struct crowd crowd)
{
    sem_t *semaphore =
        mmap(NULL, sizeof *semaphore, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    must(semaphore == MAP_FAILED ? -1 : sem_init(semaphore, true, 0), "semaphore");
    is_waiter(crowd);
    sem_wait(semaphore);
}

static void share_eventfd(struct crowd crowd)
{
    int fd = must(eventfd(0, 0), "eventfd");

    is_waiter(crowd);
    read_once(fd);
}

static void poll_connections(struct crowd crowd, int family)
{
    struct sockaddr_storage address = { .ss_family = (sa_family_t)family };
    socklen_t size = family == AF_UNIX ? sizeof(sa_family_t) : sizeof(struct sockaddr_in);
    int listener = must(socket(family, SOCK_STREAM, 0), "socket");

    if (family == AF_INET)
        ((struct sockaddr_in *)&address)->sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    must(bind(listener, (void *)&address, size), "bind");
    must(listen(listener, 64), "listen");
    size = sizeof address;
    must(getsockname(listener, (void *)&address, &size), "getsockname");

    bool is_client = is_child();
    int set = must(epoll_create1(0), "epoll_create1");
    struct epoll_event event = { .events = EPOLLIN };
    for (int i = 0; i < crowd.count; i++) {
        int fd = is_client ? socket(family, SOCK_STREAM, 0) : accept(listener, NULL, NULL);

        must(is_client ? connect(fd, (void *)&address, size) : fd, "connect");
        must(epoll_ctl(set, EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
    }
    close(listener);
    if (!is_client)
        say_ready();
    epoll_wait(set, &event, 1, is_client && crowd.is_healthy ? 3600 * 1000 : -1);
}

static void poll_unix(struct crowd crowd)
{
    poll_connections(crowd, AF_UNIX);
}

static void poll_tcp(struct crowd crowd)
{
    poll_connections(crowd, AF_INET);
}

static const struct shape {
    const char *name;
    void (*run)(struct crowd crowd);
} shapes[] = {
    { "pipe", share_pipe },       { "flock", share_flock },
    { "pipes", inherit_pipes },   { "semaphore", share_semaphore },
    { "eventfd", share_eventfd }, { "unix", poll_unix },
    { "tcp", poll_tcp },
};

int main(int argc, char **argv)
{
    struct rlimit files;

    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
    for (size_t i = 0; argc >= 3 && i < sizeof shapes / sizeof *shapes; i++) {
        if (strcmp(argv[1], shapes[i].name) == 0) {
            shapes[i].run((struct crowd){ (int)strtol(argv[2], NULL, 10), argc > 3 });
            return 0;
        }
    }
    errx(2, "usage: crowd SHAPE COUNT [healthy]");
}
