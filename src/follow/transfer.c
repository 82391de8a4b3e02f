/* Calls that move data. What a signal can do to one depends on the file, and on the amount. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/alloc.h"
#include "base/text.h"
#include "follow/caller.h"
#include "sample/sockopt.h"
#include "wait/open_files.h"

static uint64_t read_message_flags(const struct caller *caller)
{
    if (caller->number == SYS_recvfrom || caller->number == SYS_sendto)
        return caller->args[3];
    return caller->number == SYS_recvmsg || caller->number == SYS_sendmsg ? caller->args[2] : 0;
}

static bool never_blocks(const struct caller *caller)
{
    return (read_message_flags(caller) & MSG_DONTWAIT) ||
           (descriptor_flags(caller, (int)caller->args[0]) & O_NONBLOCK);
}

static mode_t read_type(const struct caller *caller)
{
    struct file_id id;
    struct statx file;

    return open_files_stat_fd(caller->tid, (int)caller->args[0], &id, &file)
               ? file.stx_mode & S_IFMT
               : 0;
}

/* The kernel resumes a wait on a socket only if that has no timeout. */
static enum call_risk assess_socket(const struct caller *caller)
{
    if (never_blocks(caller))
        return RISK_NONE;

    duration timeout = sockopt_timeout(caller->pid, (int)caller->args[0], TIMEOUT_RECEIVE);
    if (timeout == SOCKOPT_UNKNOWN || (read_message_flags(caller) & MSG_WAITALL))
        return RISK_ALWAYS;
    caller->facts->timeout = timeout;
    caller->facts->timeout_result = -EAGAIN;
    return timeout ? RISK_EINTR : RISK_NONE;
}

void transfer_examine_accept(const struct caller *caller)
{
    caller->facts->risk = assess_socket(caller);
    descriptor_look_at(caller, (int)caller->args[0], CONTACT_POLLED);
}

void transfer_examine_read(const struct caller *caller)
{
    AUTO_FREE char *name = descriptor_name(caller, (int)caller->args[0]);
    mode_t type = read_type(caller);

    if (S_ISSOCK(type))
        caller->facts->risk = assess_socket(caller);
    else if (S_ISFIFO(type) || text_starts_with(name, "anon_inode:"))
        caller->facts->risk = RISK_NONE;
    else
        caller->facts->risk = S_ISREG(type) ? RISK_IF_BLOCKED : RISK_ALWAYS;
    descriptor_look_at(caller, (int)caller->args[0], CONTACT_READ);
}

/* Whether it writes no more than a pipe takes at once. */
static bool is_small(const struct caller *caller)
{
    uint64_t parts = caller->args[1], count = caller->args[2], size = 0;

    if (caller->number == SYS_sendmsg) {
        count = memory_u64(caller->memory, parts + offsetof(struct msghdr, msg_iovlen));
        parts = memory_u64(caller->memory, parts + offsetof(struct msghdr, msg_iov));
    } else if (caller->number != SYS_writev && caller->number != SYS_pwritev) {
        return count <= PIPE_BUF;
    }
    for (uint64_t i = 0; i < MIN(count, IOV_MAX); i++) {
        uint64_t part = memory_item(caller->memory, parts, 2 * i + 1);

        size += MIN(part, PIPE_BUF + 1);
    }
    return size <= PIPE_BUF;
}

static enum call_risk assess_write(const struct caller *caller)
{
    mode_t type = read_type(caller);

    if (S_ISREG(type))
        return RISK_IF_BLOCKED;
    if ((S_ISFIFO(type) || S_ISSOCK(type)) && never_blocks(caller))
        return RISK_NONE;
    if (!is_small(caller) || sockopt_timeout(caller->pid, (int)caller->args[0], TIMEOUT_SEND))
        return RISK_ALWAYS;
    return S_ISFIFO(type) ? RISK_NONE : RISK_IF_BLOCKED;
}

void transfer_examine_write(const struct caller *caller)
{
    AUTO_FREE char *name = descriptor_name(caller, (int)caller->args[0]);

    caller->facts->risk = assess_write(caller);
    snprintf(caller->facts->failure, sizeof caller->facts->failure, "tries to write to %s", name);
}
