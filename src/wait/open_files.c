#include "wait/open_files.h"

#include <fcntl.h>
#include <search.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/proc.h"

/*
 * Workers that are forked in turn, each with a pipe, inherit the pipes of all before them: 1,000
 * have half a million descriptors. Past so many that repeat a file, long tables are not listed.
 */
#define MAX_REPEATS 16384
#define SHORT_TABLE 64 /* the kernel's least */

typedef void lister(struct handle_table *table, struct handle owner);

void open_files_clear(struct open_files *files)
{
    VEC_FREE(&files->open_files.handles);
    VEC_FREE(&files->mapped_files.handles);
    VEC_FREE(&files->tcp);
    tcp_totals_clear(&files->tcp_totals);
    unix_sockets_clear(&files->unix_sockets);
    holder_index_clear(&files->index);
    tdestroy(files->locked_files, free);
    VEC_FREE(&files->unlisted.holders);
}

static int compare_ids(const struct file_id *a, const struct file_id *b)
{
    return COMPARE(a->inode, b->inode) ?: COMPARE(a->device, b->device);
}

static int compare_handles(const void *left, const void *right)
{
    const struct handle *a = left, *b = right;
    return compare_ids(&a->id, &b->id) ?: COMPARE(a->pid, b->pid) ?: COMPARE(a->fd, b->fd);
}

enum file_scope open_files_scope(const struct open_files *files, struct file_id id, bool named)
{
    VEC_EACH (inherited, &files->job->inherited) {
        if (compare_ids(inherited, &id) == 0)
            return SCOPE_OUTSIDE;
    }
    return files->job->extent == JOB_UNDER_REAPER && !named ? SCOPE_JOB : SCOPE_MACHINE;
}

bool open_files_stat_fd(pid_t tid, int fd, struct file_id *id, struct statx *file)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, fd);
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, file) < 0)
        return false;
    *id = (struct file_id){ makedev(file->stx_dev_major, file->stx_dev_minor), file->stx_ino };
    return true;
}

static void list_open_files(struct handle_table *table, struct handle handle)
{
    pid_vec fds = { 0 };
    struct statx file;

    proc_list(AT_FDCWD, &fds, "/proc/%d/fd", handle.tid);
    VEC_EACH (fd, &fds) {
        handle.fd = *fd;
        if (open_files_stat_fd(handle.tid, *fd, &handle.id, &file))
            VEC_PUSH(&table->handles, handle);
    }
    VEC_FREE(&fds);
}

static void list_mapped_files(struct handle_table *table, struct handle handle)
{
    struct maps maps;

    maps_parse(&maps, proc_slurp(AT_FDCWD, NULL, "/proc/%d/maps", handle.tid));
    VEC_EACH (mapping, &maps.mappings) {
        handle.id = (struct file_id){ mapping->device, mapping->inode };
        if (mapping->shared)
            VEC_PUSH(&table->handles, handle);
    }
    maps_clear(&maps);
}

static struct handle handle_of(const struct process *process)
{
    return (struct handle){ .pid = process->pid, .tid = process->sample.live_tid, .fd = -1 };
}

static int compare_files(const void *a, const void *b)
{
    return compare_ids(a, b);
}

/* Adds the files of the handles from `first` on to `seen`. Returns how many were there already. */
static size_t count_repeats(void **seen, const struct handle_table *table, size_t first)
{
    size_t repeats = 0;

    for (size_t i = first; i < table->handles.count; i++) {
        struct file_id *id = alloc_zeroed(1, sizeof *id);

        *id = table->handles.items[i].id;
        if (*(struct file_id **)alloc_checked(tsearch(id, seen, compare_files)) != id) {
            free(id);
            repeats++;
        }
    }
    return repeats;
}

static bool has_long_table(pid_t tid)
{
    return proc_status_number(tid, "FDSize:", 10) > SHORT_TABLE;
}

static void list_job_openers(struct open_files *files)
{
    struct handle_table *table = &files->open_files;
    size_t repeats = 0;
    void *seen = NULL;

    VEC_EACH (process, &files->snapshot->processes) {
        size_t first = table->handles.count;

        files->has_unreadable |= process->threads.items->sample.call.status == CALL_REFUSED;
        if (!process->sample.live_tid)
            continue;
        if (repeats > MAX_REPEATS && has_long_table(process->sample.live_tid))
            holder_list_add(&files->unlisted, (struct holder){ HOLDER_SHARER, .id = process->pid });
        else
            list_open_files(table, handle_of(process));
        repeats += count_repeats(&seen, table, first);
    }
    tdestroy(seen, free);
    table->has_job = true;
    VEC_SORT(&table->handles, compare_handles);
}

static void list_job_mappers(struct open_files *files)
{
    struct handle_table *table = &files->mapped_files;

    VEC_EACH (process, &files->snapshot->processes) {
        if (process->sample.live_tid)
            list_mapped_files(table, handle_of(process));
    }
    table->has_job = true;
    VEC_SORT(&table->handles, compare_handles);
}

static void list_outside(const struct open_files *files, struct handle_table *table, lister *list)
{
    pid_vec pids = { 0 };

    proc_list(AT_FDCWD, &pids, "/proc");
    VEC_EACH (pid, &pids) {
        if (!snapshot_process(files->snapshot, *pid) && *pid != getpid() && *pid != getppid())
            list(table, (struct handle){ .pid = *pid, .tid = *pid, .fd = -1, .outside = true });
    }
    VEC_FREE(&pids);
    table->has_outside = true;
    VEC_SORT(&table->handles, compare_handles);
}

/* How many handles come before those of `id`, or with `order` 1, before those of the next. */
static size_t count_before(const struct handle_table *table, struct file_id id, int order)
{
    size_t first = 0;

    for (size_t end = table->handles.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (compare_ids(&table->handles.items[middle].id, &id) < order)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

static struct handles look_up(const struct open_files *files, struct handle_table *table,
                              lister *list, struct file_id id, enum file_scope scope)
{
    if (!table->has_outside && scope == SCOPE_MACHINE && files->search_machine)
        list_outside(files, table, list);

    size_t first = count_before(table, id, 0), count = count_before(table, id, 1) - first;
    return (struct handles){ count ? table->handles.items + first : NULL, count };
}

struct handles open_files_openers(struct open_files *files, struct file_id id,
                                  enum file_scope scope)
{
    if (!files->open_files.has_job)
        list_job_openers(files);
    files->was_consulted = true;
    return look_up(files, &files->open_files, list_open_files, id, scope);
}

struct handles open_files_mappers(struct open_files *files, struct file_id id,
                                  enum file_scope scope)
{
    if (!files->mapped_files.has_job)
        list_job_mappers(files);
    return look_up(files, &files->mapped_files, list_mapped_files, id, scope);
}
