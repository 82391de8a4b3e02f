#include "os/write.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

#define SHELL_DESCRIPTORS 10 /* those that a redirection can name */

/* The descriptor behind a link such as /dev/stdout or /dev/fd/3, or -1. */
static int find_own_descriptor(const char *path, const struct stat *target)
{
    struct stat link, own;

    if (lstat(path, &link) < 0 || !S_ISLNK(link.st_mode))
        return -1;

    /* Standard input comes last, since it is often the same terminal or file opened for reading. */
    for (int i = 1; i <= SHELL_DESCRIPTORS; i++) {
        int fd = i % SHELL_DESCRIPTORS;
        if (fstat(fd, &own) == 0 && own.st_dev == target->st_dev && own.st_ino == target->st_ino)
            return fd;
    }
    return -1;
}

bool write_is_stream(const char *path)
{
    struct stat status;

    /* A link that leads nowhere may be /dev/stdout with the descriptor closed. */
    if (stat(path, &status) < 0)
        return lstat(path, &status) == 0;
    return !S_ISREG(status.st_mode) || find_own_descriptor(path, &status) >= 0;
}

static bool await_room(int fd, duration deadline)
{
    struct pollfd wanted = { .fd = fd, .events = POLLOUT };
    int ready;

    do {
        duration left = deadline - duration_now();
        ready = left > 0 ? poll(&wanted, 1, (int)(left / MILLISECOND)) : 0;
    } while (ready < 0 && errno == EINTR);
    if (ready == 0)
        errno = ETIMEDOUT;
    return ready > 0;
}

/* A file takes it all in one write. A pipe that has room guarantees only PIPE_BUF bytes of it. */
static bool write_by_deadline(int fd, const char *text)
{
    duration deadline = duration_now() + WRITE_DEADLINE;
    struct stat status;

    if (fstat(fd, &status) < 0)
        return false;

    bool is_file = S_ISREG(status.st_mode);
    for (size_t left = strlen(text); left > 0;) {
        if (!is_file && !await_room(fd, deadline))
            return false;

        ssize_t written = write(fd, text, is_file || left < PIPE_BUF ? left : PIPE_BUF);
        if (written >= 0) {
            text += written;
            left -= (size_t)written;
        } else if (errno != EINTR && (is_file || errno != EAGAIN)) {
            return false;
        }
    }
    return true;
}

bool write_all(int fd, const char *text)
{
    sigset_t fatal, before;

    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);

    bool written = write_by_deadline(fd, text);
    int error = errno;
    if (!written && (error == EPIPE || error == EFBIG))
        sigtimedwait(&fatal, NULL, &(struct timespec){ 0 });

    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return written;
}

bool write_to_stream(const char *path, const char *text)
{
    struct stat target;

    if (stat(path, &target) < 0)
        return false;

    /* A reopened file has a second offset, so its writers would overwrite each other. */
    int own = find_own_descriptor(path, &target);
    if (own >= 0 && S_ISREG(target.st_mode))
        return write_all(own, text);

    /* O_NONBLOCK on the inherited descriptor would change it for the job too. */
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd >= 0)
        return write_all(fd, text);

    /* A socket cannot be opened by name, nor can a pipe that another user made. */
    return own >= 0 && write_all(own, text);
}
