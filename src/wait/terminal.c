/* Waits for someone to type. Nothing is read from a terminal, and nothing about it is changed. */
#include <fcntl.h>
#include <linux/major.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <termios.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"
#include "wait/waiter.h"

/* Opening a serial line has effects. Opening a pseudo-terminal that is open already has none. */
static bool read_settings(pid_t tid, int fd, dev_t wanted, struct termios *settings)
{
    AUTO_FREE char *link = proc_link(AT_FDCWD, "/proc/%d/fd/%d", tid, fd);
    if (!text_matches(link, "/dev/pts/*"))
        return false;

    AUTO_FREE char *path = alloc_format("/proc/%d/fd/%d", tid, fd);
    AUTO_CLOSE int handle = open(path, O_PATH | O_CLOEXEC);
    struct stat file;

    if (fstat(handle, &file) < 0 || !S_ISCHR(file.st_mode) ||
        major(file.st_rdev) != UNIX98_PTY_SLAVE_MAJOR || (wanted && file.st_rdev != wanted))
        return false;
    alloc_replace(&path, alloc_format("/proc/self/fd/%d", handle));

    AUTO_CLOSE int terminal = open(path, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    return tcgetattr(terminal, settings) == 0;
}

/* Whoever opens /dev/tty gets their own, so it takes a stream of the process or of its session. */
static bool read_controlling(const struct target *target, struct termios *settings)
{
    struct proc_stat stat;

    if (!proc_read_stat(target->process->pid, target->tid, &stat) || !stat.terminal)
        return false;
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        if (read_settings(target->tid, fd, stat.terminal, settings) ||
            read_settings(stat.session, fd, stat.terminal, settings))
            return true;
    }
    return false;
}

void terminal_find_prompt(const struct waiter *waiter, int fd)
{
    if (!waiter->files->wants_clues)
        return;

    const struct target *target = waiter->target;
    AUTO_FREE char *link = proc_link(AT_FDCWD, "/proc/%d/fd/%d", target->tid, fd);
    struct termios settings;

    /* What comes from ptmx is a program's output. */
    if (!text_matches(link, "/dev/tty|/dev/tty[0-9]*|/dev/pts/[0-9]*|/dev/console"))
        return;

    bool is_read = strcmp(link, "/dev/tty") == 0 ? read_controlling(target, &settings)
                                                 : read_settings(target->tid, fd, 0, &settings);

    /* A line editor turns off both, and echoes by itself. */
    waiter->wait->prompt =
        is_read && (settings.c_lflag & (ICANON | ECHO)) == ICANON ? PROMPT_PASSWORD : PROMPT_INPUT;
}
