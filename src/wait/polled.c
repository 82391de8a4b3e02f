#include "wait/polled.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"
#include "wait/open_files.h"

#define MAX_DESCRIPTORS 16384
#define MAX_NESTING 4

/* Adds the members of `fd` if it is an epoll set, or else `fd` itself. */
// NOLINTNEXTLINE(misc-no-recursion): sets nest, to a limit
static void add_nested(struct polled *polled, pid_t tid, int fd, bool is_input, unsigned depth)
{
    AUTO_FREE char *link = proc_link(AT_FDCWD, "/proc/%d/fd/%d", tid, fd);
    if (!link || strcmp(link, "anon_inode:[eventpoll]") != 0 || depth == MAX_NESTING) {
        VEC_PUSH(&polled->fds, fd);
        if (is_input && text_matches(link, "/dev/tty*|/dev/pts/*|/dev/console"))
            polled->terminal = fd;
        return;
    }

    AUTO_FREE char *info = proc_slurp(AT_FDCWD, NULL, "/proc/%d/fdinfo/%d", tid, fd);
    for (const char *at = info;
         at && polled->fds.count <= MAX_DESCRIPTORS && (at = proc_field(at, "tfd:"));) {
        int member = (int)strtol(at, NULL, 10);
        const char *inode = strstr(at, " ino:"), *events = strstr(at, "events:");
        struct file_id id;
        struct statx file;

        /* A set remembers the number that a file was added under, even once that is reused. */
        if (inode && open_files_stat_fd(tid, member, &id, &file) &&
            id.inode != strtoull(inode + strlen(" ino:"), NULL, 16))
            member = -1;
        add_nested(polled, tid, member,
                   events && (strtoul(events + strlen("events:"), NULL, 16) & POLLIN), depth + 1);
    }
    polled->is_partial |= !info || polled->fds.count > MAX_DESCRIPTORS;
    polled->has_set = true;
}

struct polled polled_list_epoll(pid_t tid, struct memory *memory, const uint64_t *args)
{
    struct polled polled = { .terminal = -1 };

    (void)memory;
    add_nested(&polled, tid, (int)args[0], false, 0);
    return polled;
}

struct polled polled_list_array(pid_t tid, struct memory *memory, const uint64_t *args)
{
    struct polled polled = { .terminal = -1 };

    for (uint32_t i = 0; i < (uint32_t)args[1] && !polled.is_partial; i++) {
        struct pollfd entry;

        if (i == MAX_DESCRIPTORS ||
            !memory_read(memory, args[0] + i * sizeof entry, &entry, sizeof entry))
            polled.is_partial = true;
        else if (entry.fd >= 0)
            add_nested(&polled, tid, entry.fd, entry.events & POLLIN, 0);
    }
    return polled;
}

struct polled polled_list_sets(pid_t tid, struct memory *memory, const uint64_t *args)
{
    enum {
        SETS = 3,
        BITS = 32
    };
    struct polled polled = { .terminal = -1, .is_partial = (uint32_t)args[0] > MAX_DESCRIPTORS };

    for (uint32_t fd = 0; fd < (uint32_t)args[0] && fd < MAX_DESCRIPTORS; fd++) {
        uint32_t word = 0;
        size_t offset = fd / BITS * sizeof word;

        for (size_t set = 1; set <= SETS; set++) {
            if (args[set])
                word |= memory_u32(memory, args[set] + offset);
        }
        if (word >> fd % BITS & 1)
            add_nested(&polled, tid, (int)fd, memory_u32(memory, args[1] + offset) >> fd % BITS & 1,
                       0);
    }
    return polled;
}
