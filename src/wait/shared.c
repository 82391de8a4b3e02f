#include "wait/shared.h"

#include <fcntl.h>
#include <string.h>
#include <sys/sem.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"

/* sem_open links a temporary file to the name, so its creator sees a deleted file all the same. */
static bool has_other_name(const struct target *target, const struct mapping *mapping)
{
    if (!text_starts_with(mapping->path, "/dev/shm/"))
        return false;

    AUTO_FREE char *path = alloc_format("/proc/%d/root/dev/shm", target->tid);
    AUTO_CLOSEDIR DIR *dir = opendir(path);
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        if (entry->d_ino == mapping->inode)
            return true;
    }
    return !dir;
}

/* A System V segment is always shown as deleted. Its name holds its key, which is 0 if private. */
static bool can_be_opened(const struct target *target, const struct mapping *mapping)
{
    if (text_starts_with(mapping->path, "/SYSV"))
        return strcmp(mapping->path, "/SYSV00000000") != 0;
    return !mapping->deleted || has_other_name(target, mapping);
}

/* Adds those of the job, after the waiter's own process. False if there are others. */
static bool add_users(pid_vec *sharers, struct handles users)
{
    bool are_all_inside = true;

    VEC_EACH (user, &users) {
        are_all_inside &= !user->outside;
        if (!user->outside && user->pid != sharers->items[0] &&
            user->pid != sharers->items[sharers->count - 1])
            VEC_PUSH(sharers, user->pid);
    }
    return are_all_inside;
}

bool shared_list(const struct waiter *waiter, uint64_t address, pid_vec *sharers)
{
    const struct mapping *mapping = maps_at(&waiter->target->maps, address);

    VEC_PUSH(sharers, waiter->target->process->pid);
    if (!mapping || !mapping->shared)
        return true;

    struct file_id id = { mapping->device, mapping->inode };
    bool closed = !can_be_opened(waiter->target, mapping);
    enum file_scope scope =
        open_files_scope(waiter->files, id, !text_starts_with(mapping->path, "/dev/zero"));
    enum file_scope searched = closed ? scope : SCOPE_JOB;

    /* Whoever has a descriptor may yet map it. */
    closed &= add_users(sharers, open_files_mappers(waiter->files, id, searched));
    closed &= add_users(sharers, open_files_openers(waiter->files, id, searched));
    return closed && scope != SCOPE_OUTSIDE;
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
