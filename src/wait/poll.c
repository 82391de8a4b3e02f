/* Waits for any one of several descriptors. */
#include <fcntl.h>
#include <poll.h>
#include <string.h>

#include "base/alloc.h"
#include "os/proc.h"
#include "wait/waiter.h"

#define MAX_DESCRIPTORS 16384
#define MAX_NESTING 4

/* Adds the members of `fd` if it is an epoll set, or else `fd` itself. Returns how many. */
// NOLINTNEXTLINE(misc-no-recursion): sets nest, to a limit
static size_t add_nested(const struct waiter *waiter, int fd, unsigned depth)
{
    AUTO_FREE char *link = proc_link(AT_FDCWD, "/proc/%d/fd/%d", waiter->target->tid, fd);
    if (!link || strcmp(link, "anon_inode:[eventpoll]") != 0 || depth == MAX_NESTING) {
        descriptor_add(waiter, fd, DIRECTION_EITHER);
        return 1;
    }

    AUTO_FREE char *info =
        proc_slurp(AT_FDCWD, NULL, "/proc/%d/fdinfo/%d", waiter->target->tid, fd);
    size_t count = 0;
    for (const char *at = info; at && count <= MAX_DESCRIPTORS && (at = proc_field(at, "tfd:"));) {
        int member = (int)strtol(at, NULL, 10);
        const char *inode = strstr(at, " ino:");
        struct file_id id;
        struct statx file;

        /* A set remembers the number that a file was added under, even once that is reused. */
        if (inode && open_files_stat_fd(waiter->target->tid, member, &id, &file) &&
            id.inode != strtoull(inode + strlen(" ino:"), NULL, 16))
            member = -1;
        count += add_nested(waiter, member, depth + 1);
    }
    if (!info || count > MAX_DESCRIPTORS)
        waiter_depend_on_anyone(waiter);

    /* Another thread may add a descriptor that is ready. */
    waiter_depend_on_own_process(waiter);
    return count;
}

void poll_decode_epoll(const struct waiter *waiter)
{
    add_nested(waiter, (int)waiter->args[0], 0);
}

/* With no descriptors, both calls are a way to sleep. */
static void finish(const struct waiter *waiter, size_t count)
{
    wait_widen(waiter->wait, REACH_JOB);
    if (count == 0) {
        waiter->wait->kind = WAIT_SLEEP;
        signal_decode_pause(waiter);
    }
}

void poll_decode_array(const struct waiter *waiter)
{
    size_t count = 0;

    for (uint32_t i = 0; i < (uint32_t)waiter->args[1]; i++) {
        struct pollfd entry;

        if (i == MAX_DESCRIPTORS ||
            !memory_read(waiter->target->memory, waiter->args[0] + i * sizeof entry, &entry,
                         sizeof entry)) {
            waiter_depend_on_anyone(waiter);
            return;
        }
        if (entry.fd >= 0)
            count += 1 + add_nested(waiter, entry.fd, 0);
    }
    finish(waiter, count);
}

void poll_decode_sets(const struct waiter *waiter)
{
    enum {
        SETS = 3,
        BITS = 32
    };
    size_t count = 0;

    for (uint32_t fd = 0; fd < (uint32_t)waiter->args[0]; fd++) {
        uint32_t word = 0;

        if (fd == MAX_DESCRIPTORS) {
            waiter_depend_on_anyone(waiter);
            return;
        }
        for (size_t set = 1; set <= SETS; set++) {
            if (waiter->args[set])
                word |=
                    memory_u32(waiter->target->memory, waiter->args[set] + fd / BITS * sizeof word);
        }
        if (word >> fd % BITS & 1)
            count += 1 + add_nested(waiter, (int)fd, 0);
    }
    finish(waiter, count);
}
