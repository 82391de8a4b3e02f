/* Waits on one descriptor: who could make it ready. */
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"
#include "wait/channel.h"

struct descriptor {
    int fd;
    struct file_id id;
    const char *link; /* "pipe:[77]", "anon_inode:[eventfd]" or a path */
};

static char *read_fdinfo(pid_t tid, int fd)
{
    return proc_slurp(AT_FDCWD, NULL, "/proc/%d/fdinfo/%d", tid, fd) ?: alloc_string("");
}

static void name_descriptor(const struct waiter *waiter, const struct descriptor *descriptor)
{
    static const char *const streams[] = { "input", "output", "error" };

    if ((size_t)descriptor->fd < ARRAY_COUNT(streams))
        waiter_name_object(waiter, "standard %s: %s", streams[descriptor->fd], descriptor->link);
    else
        waiter_name_object(waiter, "%s", descriptor->link);
}

static enum wait_kind add_pipe(const struct waiter *waiter, const struct descriptor *descriptor,
                               enum direction direction)
{
    mode_t access = channel_access(waiter->target->tid, descriptor->fd);
    bool writing = direction == DIRECTION_EITHER ? !(access & S_IRUSR) : direction == DIRECTION_OUT;
    bool named = descriptor->link[0] == '/';

    channel_add_holders(waiter, &(struct channel_end){ descriptor->id, named,
                                                       .access = writing ? S_IRUSR : S_IWUSR });

    if (named && !text_ends_with(descriptor->link, " (deleted)"))
        waiter_depend_on_anyone(waiter);
    return writing ? WAIT_PIPE_WRITE : WAIT_PIPE_READ;
}

#define RING_LINK "anon_inode:[io_uring]"

/* Whether an io_uring has completed all that it was given, as libuv's always has. */
static bool is_idle_ring(const char *info)
{
    /* A request that completes many times is among those that it polls for. */
    return proc_field(info, "SqTail:") &&
           proc_number(info, "SqTail:", 10) == proc_number(info, "CqTail:", 10) &&
           !strstr(info, "op=");
}

/* The processes of the job that have a busy ring open. Every open ring gets a key in the index. */
static const struct holder_list *list_busy_rings(const struct waiter *waiter, struct file_id event)
{
    struct holder_index *index = &waiter->files->index;
    struct holder_list *busy = holder_index_get(index, "busy rings");

    /* Rings are on the eventfd's file system, and on older kernels they also share its inode. */
    open_files_openers(waiter->files, event, SCOPE_JOB);
    for (size_t i = 0; !busy->is_filled && i < waiter->files->open_files.handles.count; i++) {
        const struct handle *opener = &waiter->files->open_files.handles.items[i];
        if (opener->outside || opener->id.device != event.device)
            continue;

        AUTO_FREE char *link = proc_link(AT_FDCWD, "/proc/%d/fd/%d", opener->tid, opener->fd);
        if (!link || strcmp(link, RING_LINK) != 0)
            continue;

        AUTO_FREE char *info = read_fdinfo(opener->tid, opener->fd);
        holder_index_get(index, "ring " FILE_ID_FORMAT, FILE_ID(opener->id))->is_filled = true;
        if (!is_idle_ring(info))
            holder_list_add(busy, (struct holder){ HOLDER_SHARER, .id = opener->pid });
    }
    busy->is_filled = true;
    return busy;
}

/*
 * Asynchronous I/O and device drivers signal an eventfd from inside the kernel. A ring may be in
 * another process, and may lack either a mapping (IORING_SETUP_NO_MMAP) or a descriptor.
 */
static bool kernel_may_signal(const struct waiter *waiter, struct file_id event)
{
    if (list_busy_rings(waiter, event)->holders.count > 0)
        return true;
    VEC_EACH (mapping, &waiter->target->maps.mappings) {
        struct file_id id = { mapping->device, mapping->inode };

        if (!mapping->shared || !text_matches(mapping->path, "/\\[aio]|anon_inode:*|/dev/*") ||
            text_matches(mapping->path, "/dev/zero|/dev/shm/*"))
            continue;
        if (strcmp(mapping->path, RING_LINK) != 0 ||
            !holder_index_get(&waiter->files->index, "ring " FILE_ID_FORMAT, FILE_ID(id))
                 ->is_filled)
            return true;
    }
    return false;
}

/* From a fdinfo file, the text that tells its object from the others of a kind; or NULL. */
typedef char *identifier(const char *info);

/* Eventfds and timerfds all share one inode, so only their fdinfo tells one from another. */
static void add_sharers(const struct waiter *waiter, const struct descriptor *descriptor,
                        enum file_scope scope, identifier *identify)
{
    struct holder_index *index = &waiter->files->index;
    struct handles openers = open_files_openers(waiter->files, descriptor->id, scope);
    struct holder_list *kind =
        holder_index_get(index, "%s " FILE_ID_FORMAT, descriptor->link, FILE_ID(descriptor->id));

    for (size_t i = 0; !kind->is_filled && i < openers.count; i++) {
        const struct handle *opener = &openers.items[i];
        if (opener->outside && scope == SCOPE_JOB)
            continue;

        AUTO_FREE char *info = read_fdinfo(opener->tid, opener->fd);
        AUTO_FREE char *identity = identify(info);
        if (identity)
            holder_list_add(holder_index_get(index, "%s %s", kind->key, identity),
                            (struct holder){ opener->outside ? HOLDER_OUTSIDE : HOLDER_SHARER,
                                             .id = opener->pid });
    }
    kind->is_filled = true;

    AUTO_FREE char *info = read_fdinfo(waiter->target->tid, descriptor->fd);
    AUTO_FREE char *own = identify(info);
    waiter_depend_on_own_process(waiter);
    if (own)
        waiter_add_holders(waiter, holder_index_get(index, "%s %s", kind->key, own));
}

/* Before Linux 5.2 they have no id, and all count as one. */
static char *identify_eventfd(const char *info)
{
    return proc_field(info, "eventfd-count:")
               ? alloc_format("%ju", (uintmax_t)proc_number(info, "eventfd-id:", 10))
               : NULL;
}

/* They have no id, so all that are set alike count as one. */
static char *identify_timerfd(const char *info)
{
    return alloc_string_or_null(proc_field(info, "clockid:"));
}

static enum wait_kind add_eventfd(const struct waiter *waiter, const struct descriptor *descriptor)
{
    add_sharers(waiter, descriptor, SCOPE_MACHINE, identify_eventfd);
    if (kernel_may_signal(waiter, descriptor->id) ||
        open_files_scope(waiter->files, descriptor->id, false) != SCOPE_JOB)
        wait_widen(waiter->wait, REACH_OUTSIDE);
    return WAIT_OTHER;
}

static enum wait_kind add_ring(const struct waiter *waiter, const struct descriptor *descriptor)
{
    AUTO_FREE char *info = read_fdinfo(waiter->target->tid, descriptor->fd);

    if (is_idle_ring(info))
        waiter_depend_on_own_process(waiter);
    else
        waiter_depend_on_anyone(waiter);
    return WAIT_OTHER;
}

static enum wait_kind add_timerfd(const struct waiter *waiter, const struct descriptor *descriptor)
{
    AUTO_FREE char *info = read_fdinfo(waiter->target->tid, descriptor->fd);

    const char *value = proc_field(info, "it_value:");
    bool is_due = !value || (!text_starts_with(value, "(0, 0)") &&
                             strtoll(value + 1, NULL, 10) <= ENDLESS_WAIT / SECOND);

    if (is_due || proc_number(info, "ticks:", 10) > 0) {
        waiter->wait->deadline = DEADLINE_APPLICATION;
        waiter->wait->timeout = TIMEOUT_UNKNOWN; /* the call's own may be the later */
        waiter_depend_on_own_process(waiter);
    } else {
        add_sharers(waiter, descriptor, SCOPE_JOB, identify_timerfd);
    }
    return WAIT_SLEEP;
}

static enum wait_kind add_signalfd(const struct waiter *waiter, const struct descriptor *descriptor)
{
    AUTO_FREE char *info = read_fdinfo(waiter->target->tid, descriptor->fd);

    signal_add_senders(waiter, proc_number(info, "sigmask:", 16));
    return WAIT_SIGNAL;
}

static enum wait_kind add_pidfd(const struct waiter *waiter, const struct descriptor *descriptor)
{
    AUTO_FREE char *info = read_fdinfo(waiter->target->tid, descriptor->fd);
    pid_t pid = (pid_t)proc_number(info, "Pid:", 10);
    bool in_job = snapshot_process(waiter->files->snapshot, pid);

    wait_add_holder(waiter->wait,
                    (struct holder){ .kind = in_job ? HOLDER_PROCESS : HOLDER_OUTSIDE, .id = pid });
    return WAIT_CHILD;
}

static enum wait_kind add_terminal(const struct waiter *waiter, const struct descriptor *descriptor)
{
    (void)descriptor;
    waiter_depend_on_anyone(waiter);
    return WAIT_TTY;
}

static const struct special_file {
    const char *links;
    enum wait_kind (*add)(const struct waiter *waiter, const struct descriptor *descriptor);
} special_files[] = {
    { "anon_inode:\\[eventfd]", add_eventfd },
    { "anon_inode:\\[io_uring]", add_ring },
    { "anon_inode:\\[timerfd]", add_timerfd },
    { "anon_inode:\\[signalfd]", add_signalfd },
    { "anon_inode:\\[pidfd]|pidfd:*", add_pidfd },
    { "/dev/tty*|/dev/pts/*|/dev/ptmx|/dev/console", add_terminal },
};

enum wait_kind descriptor_add(const struct waiter *waiter, int fd, enum direction direction)
{
    AUTO_FREE char *link = proc_link(AT_FDCWD, "/proc/%d/fd/%d", waiter->target->tid, fd);
    struct descriptor descriptor = { .fd = fd, .link = link };
    struct statx file;

    if (!link || !open_files_stat_fd(waiter->target->tid, fd, &descriptor.id, &file)) {
        waiter_depend_on_anyone(waiter);
        return WAIT_OTHER;
    }
    if (S_ISSOCK(file.stx_mode)) {
        socket_add(waiter, fd, descriptor.id, direction);
        return WAIT_SOCKET;
    }

    name_descriptor(waiter, &descriptor);
    if (S_ISFIFO(file.stx_mode))
        return add_pipe(waiter, &descriptor, direction);
    ARRAY_EACH (special, special_files) {
        if (text_matches(link, special->links))
            return special->add(waiter, &descriptor);
    }
    waiter_depend_on_anyone(waiter);
    return link[0] == '/' && S_ISREG(file.stx_mode) ? WAIT_FILESYSTEM : WAIT_OTHER;
}

void descriptor_decode_read(const struct waiter *waiter)
{
    waiter->wait->kind = descriptor_add(waiter, (int)waiter->args[0], DIRECTION_IN);
    if (waiter->wait->kind == WAIT_TTY)
        terminal_find_prompt(waiter, (int)waiter->args[0]);
}

void descriptor_decode_write(const struct waiter *waiter)
{
    waiter->wait->kind = descriptor_add(waiter, (int)waiter->args[0], DIRECTION_OUT);
}

/* Either side may be the one that holds it up. */
void descriptor_decode_splice(const struct waiter *waiter)
{
    descriptor_add(waiter, (int)waiter->args[0], DIRECTION_IN);
    descriptor_add(waiter, (int)waiter->args[2], DIRECTION_OUT);
    waiter->wait->kind = WAIT_POLL;
}

/* Opening a FIFO waits for its other end, which anyone may open. */
void descriptor_decode_open(const struct waiter *waiter)
{
    const uint64_t *args = waiter->args + text_ends_with(waiter->wait->call, "at");
    AUTO_FREE char *path = memory_string(waiter->target->memory, args[0], PATH_MAX);
    char wchan[64];

    proc_read(waiter->target->tasks, wchan, sizeof wchan, "%d/wchan", waiter->thread->tid);
    if (text_matches(wchan, "fifo_open*|wait_for_partner*|pipe_wait*"))
        waiter->wait->kind = (args[1] & O_ACCMODE) == O_RDONLY ? WAIT_PIPE_READ : WAIT_PIPE_WRITE;
    if (path)
        waiter_name_object(waiter, "%s", path);
    waiter_depend_on_anyone(waiter);
}
