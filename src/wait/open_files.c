#include "wait/open_files.h"

#include <fcntl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/proc.h"

typedef void lister(struct handle_table *table, struct handle owner);

void open_files_clear(struct open_files *files)
{
    VEC_FREE(&files->open_files.handles);
    VEC_FREE(&files->mapped_files.handles);
    VEC_FREE(&files->tcp);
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

static void list_job(const struct open_files *files, struct handle_table *table, lister *list)
{
    VEC_EACH (process, &files->snapshot->processes) {
        if (process->sample.live_tid)
            list(table,
                 (struct handle){ .pid = process->pid, .tid = process->sample.live_tid, .fd = -1 });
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

static struct handles look_up(const struct open_files *files, struct handle_table *table,
                              lister *list, struct file_id id, enum file_scope scope)
{
    if (!table->has_job)
        list_job(files, table, list);
    if (!table->has_outside && scope == SCOPE_MACHINE && files->search_machine)
        list_outside(files, table, list);

    const struct handle *all = table->handles.items;
    size_t first = 0, count = 0;
    for (size_t end = table->handles.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (compare_ids(&all[middle].id, &id) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    while (first + count < table->handles.count && compare_ids(&all[first + count].id, &id) == 0)
        count++;
    return (struct handles){ count ? all + first : NULL, count };
}

struct handles open_files_openers(struct open_files *files, struct file_id id,
                                  enum file_scope scope)
{
    return look_up(files, &files->open_files, list_open_files, id, scope);
}

struct handles open_files_mappers(struct open_files *files, struct file_id id,
                                  enum file_scope scope)
{
    return look_up(files, &files->mapped_files, list_mapped_files, id, scope);
}
