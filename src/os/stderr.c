#include "os/stderr.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <string.h>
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

static void write_output(void *task)
{
    struct output *output = task;

    stderr_reattach();
    while (output->size > 0) {
        ssize_t written = write(STDERR_FILENO, output->text, output->size);

        if (written >= 0) {
            output->text += written;
            output->size -= (size_t)written;
        } else if (errno != EAGAIN || /* the job may have set O_NONBLOCK, which is shared */
                   poll(&(struct pollfd){ STDERR_FILENO, POLLOUT, 0 }, 1, -1) < 0) {
            return;
        }
    }
}

void stderr_write(const char *text, size_t size)
{
    struct output output = { text, size };

    subprocess_call(write_output, &output, sizeof output, STDERR_LIMIT);
}

void stderr_say(const char *format, ...)
{
    struct text text;
    va_list arguments;

    va_start(arguments, format);
    vfprintf(text_begin(&text), format, arguments);
    va_end(arguments);

    AUTO_FREE char *message = text_end(&text);
    AUTO_FREE char *clean = text_clean(message, TEXT_FOR_TERMINAL);
    AUTO_FREE char *line = alloc_format("hangdog: %s\n", clean);
    stderr_write(line, strlen(line));
}
