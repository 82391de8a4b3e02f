#include "job/wrappers.h"

#include "base/text.h"
#include "os/proc.h"

enum helper wrappers_name_helper(const char *process_name)
{
    if (text_matches(process_name, "hd-keeper"))
        return HELPER_KEEPER;
    if (text_matches(process_name, "hd-watcher"))
        return HELPER_WATCHER;
    if (text_matches(process_name, ASKER_NAME))
        return HELPER_ASKER;
    return text_matches(process_name, "hd-worker|hd-terminal") ? HELPER_OTHER : HELPER_NONE;
}

static struct job_member *parent_of(const job_member_vec *members, const struct job_member *child)
{
    return VEC_FIND(members, &child->ppid, proc_compare_pids);
}

/* The keeper's parent is the watcher, unless that has died. */
static const struct job_member *find_wrapper(const job_member_vec *members,
                                             const struct job_member *keeper)
{
    const struct job_member *parent = parent_of(members, keeper);

    return parent && parent->helper == HELPER_WATCHER ? parent_of(members, parent) : parent;
}

/* A keeper's oldest child is the command. The others are orphans that it has adopted. */
static void add_wrapper(struct job *job, const job_member_vec *members,
                        const struct job_member *keeper)
{
    const struct job_member *wrapper = find_wrapper(members, keeper), *command = NULL;

    if (!wrapper)
        return;
    VEC_EACH (member, members) {
        if (member->ppid != keeper->pid)
            continue;
        member->ppid = wrapper->pid;
        if (!command || member->start_time < command->start_time)
            command = member;
    }
    VEC_PUSH(&job->proxies, (struct job_proxy){ wrapper->pid, .lead = command ? command->pid : 0,
                                                .is_wrapper = true });
}

/* A site's nvidia-smi may be a script, and pids wrap around. */
static void mark_askers_programs(const job_member_vec *members)
{
    for (bool has_marked = true; has_marked;) {
        has_marked = false;
        VEC_EACH (member, members) {
            const struct job_member *parent = member->helper ? NULL : parent_of(members, member);

            if (parent && parent->helper == HELPER_ASKER) {
                member->helper = HELPER_ASKER;
                has_marked = true;
            }
        }
    }
}

void wrappers_see_through(struct job *job, job_member_vec *members)
{
    size_t kept = 0;

    VEC_EACH (proxy, &job->proxies) {
        if (!proxy->is_wrapper)
            job->proxies.items[kept++] = *proxy;
    }
    job->proxies.count = kept;

    VEC_EACH (member, members) {
        const struct job_member *parent = parent_of(members, member);

        /* A worker has its name only some time after its exec. */
        if (!member->helper && parent && parent->helper == HELPER_WATCHER)
            member->helper = HELPER_OTHER;
    }
    mark_askers_programs(members);
    VEC_EACH (member, members) {
        if (member->helper == HELPER_KEEPER)
            add_wrapper(job, members, member);
    }

    kept = 0;
    VEC_EACH (member, members) {
        if (!member->helper || member->pid == job->root)
            members->items[kept++] = *member;
    }
    members->count = kept;
}
