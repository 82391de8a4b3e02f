#include "wait/channel.h"

#include <stdio.h>
#include <unistd.h>

mode_t channel_access(pid_t tid, int fd)
{
    char path[64];
    struct stat link;

    snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, fd);
    return lstat(path, &link) == 0 ? link.st_mode & (S_IRUSR | S_IWUSR) : S_IRUSR | S_IWUSR;
}

static bool is_orphan(const struct open_files *files, pid_t pid)
{
    return pid != files->job->root &&
           !snapshot_process(files->snapshot, snapshot_process(files->snapshot, pid)->ppid);
}

/* A process whose descriptors cannot be read may hold anything. */
static bool has_unreadable_process(const struct open_files *files)
{
    VEC_EACH (process, &files->snapshot->processes) {
        if (process->threads.items->sample.call.status == CALL_REFUSED)
            return true;
    }
    return false;
}

static size_t add_openers(const struct waiter *waiter, const struct channel_end *end,
                          enum file_scope scope)
{
    struct handles openers = open_files_openers(waiter->files, end->id, scope);
    size_t added = 0;

    /* Descriptors come in ascending order, so a holder's first says whether it is a stream. */
    VEC_EACH (opener, &openers) {
        if (!(channel_access(opener->tid, opener->fd) & end->access))
            continue;
        wait_add_holder(waiter->wait,
                        (struct holder){
                            .kind = opener->outside ? HOLDER_OUTSIDE : HOLDER_PROCESS,
                            .id = opener->pid,
                            .by_channel = true,
                            .stray = !opener->outside && (opener->fd > STDERR_FILENO ||
                                                          is_orphan(waiter->files, opener->pid)),
                        });
        added++;
    }
    return added;
}

void channel_add_holders(const struct waiter *waiter, const struct channel_end *end)
{
    enum file_scope scope = open_files_scope(waiter->files, end->id, end->named);

    /* If nobody had it, the wait would have ended. */
    bool leads_outside = add_openers(waiter, end, SCOPE_JOB) == 0 || scope == SCOPE_OUTSIDE ||
                         has_unreadable_process(waiter->files);
    bool is_named = false;

    /* Even the job's own may have been passed out over a socket, or opened through /proc. */
    add_openers(waiter, end, SCOPE_MACHINE);
    if (leads_outside || scope != SCOPE_JOB)
        wait_widen(waiter->wait, REACH_JOB);
    VEC_EACH (holder, &waiter->wait->holders)
        is_named |= holder->kind == HOLDER_OUTSIDE && holder->id;
    if (leads_outside && !is_named)
        wait_add_holder(
            waiter->wait,
            (struct holder){ .kind = HOLDER_OUTSIDE, .task = end->mark, .by_channel = true });
}
