#include "run/inputs.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/proc.h"

static int count_queued(int fd)
{
    int queued = 0;

    return ioctl(fd, FIONREAD, &queued) == 0 ? queued : 0;
}

/* As after a script's `exec 3>&1`. */
static bool is_output(int fd, const struct stat *status)
{
    struct stat output;

    for (int stream = STDOUT_FILENO; fd != STDIN_FILENO && stream <= STDERR_FILENO; stream++) {
        if (fstat(stream, &output) == 0 && output.st_dev == status->st_dev &&
            output.st_ino == status->st_ino)
            return true;
    }
    return (fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY;
}

/* A socket's reads give no notice. Devices such as /dev/null lose nothing by being read. */
static void add_descriptor(struct inputs *inputs, int fd)
{
    AUTO_FREE char *path = alloc_format("/proc/self/fd/%d", fd);
    struct inherited_input input = { fd, .offset = -1, .watch = -1 };
    struct stat status;

    if (fcntl(fd, F_GETFD) != 0 || fstat(fd, &status) < 0 || is_output(fd, &status))
        return;
    if (S_ISFIFO(status.st_mode) || isatty(fd)) {
        input.watch = inotify_add_watch(inputs->notices, path, IN_ACCESS);
        input.queued = count_queued(fd);
    } else if (!S_ISSOCK(status.st_mode) && (input.offset = lseek(fd, 0, SEEK_CUR)) < 0) {
        return;
    }
    input.name = fd ? alloc_format("descriptor %d", fd) : alloc_string("standard input");
    VEC_PUSH(&inputs->list, input);
}

struct inputs inputs_note(char *const *argv)
{
    struct inputs inputs = { .notices = inotify_init1(IN_CLOEXEC | IN_NONBLOCK) };
    AUTO_VEC pid_vec fds = { 0 };
    struct stat status;

    proc_list(AT_FDCWD, &fds, "/proc/self/fd");
    VEC_EACH (fd, &fds)
        add_descriptor(&inputs, *fd);
    for (; *argv; argv++) {
        if (stat(*argv, &status) == 0 && S_ISFIFO(status.st_mode))
            VEC_PUSH(&inputs.list, { -1, -1, inotify_add_watch(inputs.notices, *argv, IN_ACCESS), 0,
                                     alloc_string(*argv) });
    }
    return inputs;
}

/* Before Linux 6.5, splice() gave no notice, but it leaves less in the pipe. */
char *inputs_rewind(const struct inputs *inputs)
{
    struct inotify_event notice;

    if (read(inputs->notices, &notice, sizeof notice) != sizeof notice)
        notice.wd = -1;
    VEC_EACH (input, &inputs->list) {
        if (input->offset >= 0 ? lseek(input->fd, input->offset, SEEK_SET) < 0 : input->watch < 0)
            return alloc_format("it may have consumed input from %s, which cannot be read again",
                                input->name);
        if (input->offset < 0 &&
            (input->watch == notice.wd || count_queued(input->fd) < input->queued))
            return alloc_format("it has consumed input from %s, which cannot be read again",
                                input->name);
    }
    return NULL;
}

void inputs_clear(struct inputs *inputs)
{
    VEC_EACH (input, &inputs->list)
        free(input->name);
    VEC_FREE(&inputs->list);
    alloc_cleanup_fd(&inputs->notices);
}
