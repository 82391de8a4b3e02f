#include "follow/contacts.h"

#include <fcntl.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"
#include "os/subprocess.h"
#include "wait/shared.h"

#define TIME_LIMIT (5 * SECOND)

#define LARGEST_MAILBOX (1U << 20)

/* Files that are mapped shared, though nobody polls them: caches, code, counters and GPUs. */
#define UNPOLLED_FILES                                                                             \
    "/usr/*|/var/cache/*|/var/lib/sss/*|*/nscd/*|*/gconv-modules.cache|*/fontconfig/*|*.jar|"      \
    "*/lib/modules|*/hsperfdata_*|/dev/shm/mono.*|/dev/shm/__KMP_REGISTERED_LIB_*|anon_inode:*|"   \
    "/dev/nvidia*|/dev/shm/nccl-*"

struct batch {
    const contact_vec *contacts;
    const struct snapshot *snapshot;
    const struct job *job;
    struct contact_result results[];
};

static duration skip_timeout(void *context, pid_t pid, int fd, enum socket_timeout which)
{
    (void)context, (void)pid, (void)fd, (void)which;
    return 0;
}

static void examine_channel(const struct waiter *waiter, const struct contact *contact,
                            struct contact_result *result)
{
    struct file_id id;
    struct statx file;

    descriptor_add(waiter, contact->id, DIRECTION_EITHER);
    result->is_known =
        open_files_stat_fd(contact->tid, contact->id, &id, &file) && id.inode == contact->inode;
    if (result->is_known && wait_leads_outside(waiter->wait))
        snprintf(result->errand, sizeof result->errand, "%s %s",
                 contact->kind == CONTACT_READ ? "reads" : "polls",
                 waiter->wait->object ?: "a descriptor");
}

/* As Arrow and NumPy map their files. */
static bool is_data_set(const struct mapping *mapping)
{
    return !mapping->writable && mapping->end - mapping->start > LARGEST_MAILBOX &&
           !text_matches(mapping->path, "/dev/*|/SYSV*");
}

/* A loop can poll these with no call at all. */
static void examine_memory(const struct waiter *waiter, struct contact_result *result)
{
    VEC_EACH (mapping, &waiter->target->maps.mappings) {
        result->is_known = true;
        if (mapping->shared && !is_data_set(mapping) &&
            !text_matches(mapping->path, UNPOLLED_FILES) &&
            !shared_find(waiter, mapping->start).are_all) {
            snprintf(result->errand, sizeof result->errand, "may poll the shared memory of %s",
                     mapping->path);
            return;
        }
    }
}

static void examine_process(const struct snapshot *snapshot, pid_t id,
                            struct contact_result *result)
{
    result->is_known = true;
    if (!snapshot_process(snapshot, id) && !snapshot_thread(snapshot, id, NULL))
        snprintf(result->errand, sizeof result->errand, "polls process %d", id);
}

static void examine_all(void *argument)
{
    struct batch *batch = argument;
    struct contact_result *result = batch->results;
    struct target target = { 0 };

    /* What has no name counts as the job's own, unless an outsider is found to have it. */
    struct job job = *batch->job;
    job.extent = JOB_UNDER_REAPER;

    struct open_files files = { batch->snapshot, &job,
                                .search_machine = batch->snapshot->depth == DEPTH_CONFIRM,
                                .socket_timeout = skip_timeout };

    VEC_EACH (contact, batch->contacts) {
        struct process *process = NULL;
        struct wait wait = { 0 };
        const struct waiter waiter = { &files, &target,
                                       snapshot_thread(batch->snapshot, contact->tid, &process),
                                       .wait = &wait };

        if (waiter.thread && process != target.process) {
            maps_clear(&target.maps);
            maps_parse(&target.maps, proc_slurp(AT_FDCWD, NULL, "/proc/%d/maps", contact->tid));
            target.process = process;
        }
        target.tid = contact->tid;
        if (contact->kind == CONTACT_PROCESS)
            examine_process(batch->snapshot, contact->id, result);
        else if (waiter.thread && contact->kind == CONTACT_MEMORY)
            examine_memory(&waiter, result);
        else if (waiter.thread)
            examine_channel(&waiter, contact, result);
        wait_clear(&wait);
        result++;
    }
}

struct contact_result *contacts_examine(const contact_vec *contacts,
                                        const struct snapshot *snapshot, const struct job *job)
{
    size_t size = contacts->count * sizeof(struct contact_result);
    AUTO_FREE struct batch *batch = alloc_zeroed(1, sizeof *batch + size);

    *batch = (struct batch){ contacts, snapshot, job };
    subprocess_call(examine_all, batch, sizeof *batch + size, TIME_LIMIT);
    return memcpy(alloc_zeroed(1, size), batch->results, size);
}
