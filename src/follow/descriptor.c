/* Calls that ask about a descriptor, or wait for one. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "follow/caller.h"
#include "os/proc.h"
#include "os/syscalls.h"
#include "wait/open_files.h"
#include "wait/polled.h"

char *descriptor_name(const struct caller *caller, int fd)
{
    return proc_link(AT_FDCWD, "/proc/%d/fd/%d", caller->tid, fd) ?: alloc_string("a descriptor");
}

static uint64_t read_info(const struct caller *caller, int fd, const char *key, int base)
{
    char info[256] = "";

    proc_read(AT_FDCWD, info, sizeof info, "/proc/%d/fdinfo/%d", caller->tid, fd);
    return proc_number(info, key, base);
}

uint64_t descriptor_flags(const struct caller *caller, int fd)
{
    return read_info(caller, fd, "flags:", 8);
}

void descriptor_look_at(const struct caller *caller, int fd, enum contact_kind how)
{
    AUTO_FREE char *name = descriptor_name(caller, fd);
    struct file_id id;
    struct statx file;

    if (text_matches(name, "pipe:*|socket:*|anon_inode:\\[eventfd]") &&
        open_files_stat_fd(caller->tid, fd, &id, &file))
        VEC_PUSH(&caller->facts->contacts, { caller->tid, how, fd, id.inode });
    else if (text_matches(name, "anon_inode:\\[pidfd]|pidfd:*"))
        caller_contact_process(caller, (pid_t)read_info(caller, fd, "Pid:", 10));
    else if (!text_matches(name, "anon_inode:\\[timerfd]"))
        path_look_at(caller, how == CONTACT_READ ? "reads" : "polls", name);
}

/* A stream asks about its file before it writes. */
void descriptor_examine_stat(const struct caller *caller)
{
    int fd = (int)caller->args[0];

    if (fd != STDOUT_FILENO && fd != STDERR_FILENO &&
        (descriptor_flags(caller, fd) & O_ACCMODE) != O_WRONLY)
        descriptor_look_at(caller, fd, CONTACT_POLLED);
}

void descriptor_examine_ioctl(const struct caller *caller)
{
    enum {
        NEWER_TCGETS = 0x802c542a /* TCGETS2, which libc's headers cannot name */
    };
    int fd = (int)caller->args[0];
    unsigned request = (unsigned)caller->args[1];

    if (request == FIONREAD) {
        descriptor_look_at(caller, fd, CONTACT_POLLED);
    } else if (request != TCGETS && request != NEWER_TCGETS && request != TIOCGWINSZ &&
               request != FIONBIO && request != FIOCLEX) {
        AUTO_FREE char *name = descriptor_name(caller, fd);

        caller_leave_job(caller, "calls ioctl on %s", name);
        caller->facts->risk = RISK_ALWAYS;
    }
}

void descriptor_examine_lock(const struct caller *caller)
{
    AUTO_FREE char *name = descriptor_name(caller, (int)caller->args[0]);

    caller_leave_job(caller, "tries to lock %s", name);
    caller->facts->risk = RISK_ALWAYS;
}

void descriptor_examine_fcntl(const struct caller *caller)
{
    switch ((int)caller->args[1]) {
    case F_GETLK:
    case F_SETLK:
    case F_SETLKW:
    case F_OFD_GETLK:
    case F_OFD_SETLK:
    case F_OFD_SETLKW:
    case F_SETLEASE:
        descriptor_examine_lock(caller);
        break;
    default:
        break;
    }
}

static void examine_polled(const struct caller *caller, polled_lister *list)
{
    struct polled polled = list(caller->tid, caller->memory, caller->args);

    VEC_EACH (fd, &polled.fds)
        descriptor_look_at(caller, *fd, CONTACT_POLLED);
    if (polled.is_partial)
        caller->facts->risk = RISK_ALWAYS;
    VEC_FREE(&polled.fds);
}

void descriptor_examine_array(const struct caller *caller)
{
    examine_polled(caller, polled_list_array);
}

void descriptor_examine_sets(const struct caller *caller)
{
    examine_polled(caller, polled_list_sets);
}

void descriptor_examine_epoll(const struct caller *caller)
{
    uint64_t timeout = caller->args[3];
    struct timespec length;

    if (caller->number != SYS_epoll_pwait2)
        caller->facts->timeout = (int)timeout < 0 ? DURATION_MAX : (int)timeout * MILLISECOND;
    else if (timeout && memory_read(caller->memory, timeout, &length, sizeof length))
        caller->facts->timeout = MIN(duration_from_timespec(length), DURATION_MAX);
    examine_polled(caller, polled_list_epoll);
}
