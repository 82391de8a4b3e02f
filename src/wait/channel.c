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

static struct holder_list *find_holders(struct open_files *files, const struct channel_end *end)
{
    /* Even the job's own may have been passed out over a socket, or opened through /proc. */
    struct handles openers = open_files_openers(files, end->id, SCOPE_MACHINE);
    struct holder_list *list = holder_index_get(&files->index, "channel " FILE_ID_FORMAT " %o",
                                                FILE_ID(end->id), end->access);

    if (list->is_filled)
        return list;

    /* Descriptors come in ascending order, so a holder's first says whether it is a stream. */
    VEC_EACH (opener, &openers) {
        if (!(channel_access(opener->tid, opener->fd) & end->access))
            continue;

        /* Sockets are used by any number, and each forked worker has those of an event loop. */
        bool is_spare = !end->is_socket && opener->fd > STDERR_FILENO;
        holder_list_add(
            list, (struct holder){
                      .kind = opener->outside ? HOLDER_OUTSIDE : HOLDER_PROCESS,
                      .id = opener->pid,
                      .by_channel = true,
                      .stray = !opener->outside && (is_spare || is_orphan(files, opener->pid)),
                  });
    }
    list->is_filled = true;
    return list;
}

void channel_add_holders(const struct waiter *waiter, const struct channel_end *end)
{
    enum file_scope scope = open_files_scope(waiter->files, end->id, end->named);
    struct holder_list *list = find_holders(waiter->files, end);

    /* If nobody had it, the wait would have ended. */
    bool leads_outside =
        !list->has_inside || scope == SCOPE_OUTSIDE || waiter->files->has_unreadable;

    waiter_add_holders(waiter, list);
    if (leads_outside || scope != SCOPE_JOB)
        wait_widen(waiter->wait, REACH_JOB);
    if (leads_outside && !list->has_outside)
        wait_add_holder(
            waiter->wait,
            (struct holder){ .kind = HOLDER_OUTSIDE, .task = end->mark, .by_channel = true });
}
