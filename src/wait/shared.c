#include "wait/shared.h"

#include <fcntl.h>
#include <string.h>
#include <sys/sem.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"

/* Python's process pools make these up at random, and tell them only to their workers. */
#define PRIVATE_NAMES "sem.mp-*|sem.loky-*"

/* sem_open links a temporary file to the name, so its creator sees a deleted file all the same. */
static bool has_other_public_name(const struct target *target, const struct mapping *mapping)
{
    if (!text_starts_with(mapping->path, "/dev/shm/"))
        return false;

    AUTO_FREE char *path = alloc_format("/proc/%d/root/dev/shm", target->tid);
    AUTO_CLOSEDIR DIR *dir = opendir(path);
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        if (entry->d_ino == mapping->inode)
            return !text_matches(entry->d_name, PRIVATE_NAMES);
    }
    return !dir;
}

/* A System V segment is always shown as deleted. Its name holds its key, which is 0 if private. */
static bool can_be_opened(const struct target *target, const struct mapping *mapping)
{
    if (text_starts_with(mapping->path, "/SYSV"))
        return strcmp(mapping->path, "/SYSV00000000") != 0;
    if (mapping->deleted)
        return has_other_public_name(target, mapping);
    return !text_matches(text_basename(mapping->path), PRIVATE_NAMES);
}

static void add_users(pid_vec *pids, struct holder_list *list, struct handles users)
{
    VEC_EACH (user, &users) {
        list->has_outside |= user->outside;
        if (!user->outside)
            VEC_PUSH(pids, user->pid);
    }
}

static struct holder_list *find_users(struct open_files *files, struct file_id id,
                                      enum file_scope scope)
{
    /* Whoever has a descriptor may yet map it. */
    struct handles openers = open_files_openers(files, id, scope);
    struct holder_list *list =
        holder_index_get(&files->index, "memory " FILE_ID_FORMAT " %d", FILE_ID(id), scope);
    AUTO_VEC pid_vec pids = { 0 };

    if (list->is_filled)
        return list;
    add_users(&pids, list, openers);
    add_users(&pids, list, open_files_mappers(files, id, scope));
    VEC_SORT(&pids, proc_compare_pids);
    VEC_EACH (pid, &pids)
        holder_list_add(list, (struct holder){ .kind = HOLDER_SHARER, .id = *pid });
    list->is_filled = true;
    return list;
}

struct sharers shared_find(const struct waiter *waiter, uint64_t address)
{
    const struct mapping *mapping = maps_at(&waiter->target->maps, address);

    if (!mapping || !mapping->shared)
        return (struct sharers){ NULL, true };

    struct file_id id = { mapping->device, mapping->inode };
    bool closed = !can_be_opened(waiter->target, mapping);
    enum file_scope scope =
        open_files_scope(waiter->files, id, !text_starts_with(mapping->path, "/dev/zero"));
    struct holder_list *list = find_users(waiter->files, id, closed ? scope : SCOPE_JOB);

    return (struct sharers){ list, closed && !list->has_outside && scope != SCOPE_OUTSIDE };
}

static pid_t find_live_thread(const struct target *target, const struct process *process,
                              pid_t inner)
{
    pid_t tid = target_find_thread(target, process, inner);

    return tid && thread_is_live(process_thread(process, tid)) ? tid : 0;
}

pid_t shared_find_thread(const struct waiter *waiter, const struct sharers *sharers, pid_t inner)
{
    const struct target *target = waiter->target;
    pid_t tid = find_live_thread(target, target->process, inner);

    if (tid || !sharers->list)
        return tid;

    const holder_vec *users = &sharers->list->holders;
    struct holder_list *found =
        holder_index_get(&waiter->files->index, "thread %d at depth %zu of %s", inner,
                         target_namespace_depth(target), sharers->list->key);
    for (size_t i = 0; !found->is_filled && !tid && i < users->count; i++)
        tid = find_live_thread(
            target, snapshot_process(waiter->files->snapshot, users->items[i].id), inner);
    if (tid)
        holder_list_add(found, (struct holder){ .kind = HOLDER_THREAD, .id = tid });
    found->is_filled = true;
    return found->holders.count ? found->holders.items->id : 0;
}

/* The latest to use a semaphore may be a stranger, or may give it back by exiting (SEM_UNDO). */
static void add_latest_user(const struct waiter *waiter, int set)
{
    struct sembuf operation;
    char name[NAME_SIZE];
    pid_t user = memory_read(waiter->target->memory, waiter->args[1], &operation, sizeof operation)
                     ? semctl(set, operation.sem_num, GETPID)
                     : -1;

    if (snapshot_process(waiter->files->snapshot, user))
        wait_add_holder(waiter->wait, (struct holder){ .kind = HOLDER_SHARER, .id = user });
    else if (user < 0 || proc_read(AT_FDCWD, name, sizeof name, "/proc/%d/comm", user) > 0)
        wait_widen(waiter->wait, REACH_OUTSIDE);
}

/* A System V semaphore set: anyone who knows its key can use it. */
void semaphore_decode(const struct waiter *waiter)
{
    AUTO_FREE char *table = proc_slurp(AT_FDCWD, NULL, "/proc/sysvipc/sem");
    AUTO_FREE char *ours = proc_link(AT_FDCWD, "/proc/self/ns/ipc");
    AUTO_FREE char *theirs = proc_link(AT_FDCWD, "/proc/%d/ns/ipc", waiter->target->tid);
    int id = (int)waiter->args[0];
    bool keyless = false;

    for (char *line = table; line && (line = strchr(line, '\n'));) {
        long key = strtol(++line, &line, 10);
        keyless |= *line && strtol(line, &line, 10) == id && key == 0;
    }
    waiter_name_object(waiter, "System V set %d", id);
    waiter_depend_on_anyone(waiter);

    /* Nothing lists who uses a set, so all are known only if no process can leave the job. */
    if (keyless && ours && theirs && strcmp(ours, theirs) == 0 &&
        waiter->files->job->extent == JOB_UNDER_REAPER) {
        waiter->wait->reach = REACH_JOB;
        add_latest_user(waiter, id);
    }
}
