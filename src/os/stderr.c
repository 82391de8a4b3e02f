#include "os/stderr.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/subprocess.h"

#define STDERR_PATH "/proc/self/fd/2"

static bool reopen(int flags)
{
    AUTO_CLOSE int fd = open(STDERR_PATH, flags | O_CLOEXEC);

    return fd >= 0 && dup2(fd, STDERR_FILENO) >= 0;
}

/*
 * An O_PATH descriptor names a pipe without being one of its ends. A socket, or a pipe that another
 * user made, cannot be reopened from one, so those stay open.
 */
void stderr_detach(void)
{
    bool is_pipe = fcntl(STDERR_FILENO, F_GETPIPE_SZ) > 0;

    if (is_pipe && eaccess(STDERR_PATH, W_OK) == 0)
        reopen(O_PATH);
}

bool stderr_reattach(void)
{
    int flags = fcntl(STDERR_FILENO, F_GETFL);

    /* O_NONBLOCK, or the opening of a FIFO would wait for a reader. */
    if (flags < 0 || !(flags & O_PATH) || !reopen(O_WRONLY | O_NONBLOCK))
        return false;
    fcntl(STDERR_FILENO, F_SETFL, 0);
    return true;
}

struct output {
    const char *text;
    size_t size;
};

static void write_until(int fd, struct output *output, duration deadline)
{
    while (output->size > 0) {
        struct timespec left = duration_to_timespec(deadline - duration_now());

        if (ppoll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, &left, NULL) <= 0)
            return;

        ssize_t written = send(fd, output->text, output->size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (written < 0 && errno == ENOTSOCK)
            written = write(fd, output->text, output->size);
        if (written < 0 && (errno != EAGAIN || duration_now() >= deadline))
            return;
        output->text += MAX(written, 0);
        output->size -= (size_t)MAX(written, 0);
    }
}

/* The job may have set O_NONBLOCK, which is shared. */
static void write_in_child(void *output)
{
    stderr_reattach();
    write_until(STDERR_FILENO, output, duration_now() + DAY);
}

/*
 * A pipe or terminal is opened again, so that O_NONBLOCK is not the job's too. Where that fails it
 * gets no more than poll() promises room for. A file is just written: a dead server under it would
 * hold up the exit, which closes it, in any case.
 */
static void write_without_child(struct output output)
{
    bool is_stream = lseek(STDERR_FILENO, 0, SEEK_CUR) < 0;
    AUTO_CLOSE int own =
        is_stream ? open(STDERR_PATH, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) : -1;
    duration deadline = duration_now() + STDERR_LIMIT;

    for (size_t at = 0; at < output.size && duration_now() < deadline; at += PIPE_BUF)
        write_until(own >= 0 ? own : STDERR_FILENO,
                    &(struct output){ output.text + at, MIN(output.size - at, PIPE_BUF) },
                    deadline);
}

void stderr_write(const char *text, size_t size)
{
    struct output output = { text, size };

    if (!subprocess_call(write_in_child, &output, sizeof output, STDERR_LIMIT) &&
        errno != ETIMEDOUT)
        write_without_child(output);
}

void stderr_say(const char *format, ...)
{
    AUTO_FREE char *message = ALLOC_FORMAT_OWN(format);
    AUTO_FREE char *clean = text_clean(message, TEXT_FOR_TERMINAL);
    AUTO_FREE char *line = alloc_format("hangdog: %s\n", clean);
    stderr_write(line, strlen(line));
}
