#include "sweep/select.h"

#include <string.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "base/text.h"
#include "sched/proxy.h"

#define KERNEL_NAME_LENGTH 15

typedef VEC(uid_t) uid_vec;

static bool find_users(struct users *users, const string_vec *names, uid_vec *uids)
{
    VEC_EACH (name, names) {
        char *end;
        unsigned long number = strtoul(*name, &end, 10);
        const struct user_entry *user = *end ? users_find_named(users, *name) : NULL;

        if (*end ? !user : number != (uid_t)number) {
            diag_say("there is no user '%s'", *name);
            return false;
        }
        VEC_PUSH(uids, user ? user->uid : (uid_t)number);
    }
    return true;
}

static bool has_user(const uid_vec *uids, uid_t wanted)
{
    VEC_EACH (uid, uids) {
        if (*uid == wanted)
            return true;
    }
    return false;
}

static bool is_named(const struct node_process *process, const string_vec *patterns)
{
    const char *name = process->stat.name;

    VEC_EACH (pattern, patterns) {
        if (text_matches(name, *pattern) ||
            (strlen(name) == KERNEL_NAME_LENGTH && text_starts_with(*pattern, name)))
            return true;
    }
    return false;
}

static bool has_named(const struct node_jobs *node, const struct job *job,
                      const string_vec *patterns)
{
    VEC_EACH (member, &job->listed) {
        if (is_named(node_process(node, member->pid), patterns))
            return true;
    }
    return false;
}

static bool is_wanted(const struct selection *selection, const uid_vec *users,
                      const struct node_process *process)
{
    return process->pid != 1 && !process->is_caller && !process->daemon_of &&
           (users->count == 0 || has_user(users, process->uid)) &&
           (selection->names.count == 0 || is_named(process, &selection->names));
}

/*
 * A program that is asked for by name is one job with all that it starts. Otherwise a job is what
 * a shell calls one: a process group, so that a daemon or a login shell is apart from its commands.
 */
static bool begins_job(const struct selection *selection, const uid_vec *users,
                       const struct node_jobs *node, const struct node_process *process)
{
    const struct node_process *ancestor = node_parent(node, process);

    if (process->job || !is_wanted(selection, users, process) || proxy_is_helper(process))
        return false;
    if (selection->names.count == 0)
        return !ancestor || !is_wanted(selection, users, ancestor) ||
               (ancestor->group != process->group && !proxy_is_helper(ancestor));
    while (ancestor && !is_wanted(selection, users, ancestor))
        ancestor = node_parent(node, ancestor);
    return !ancestor;
}

static void add_unscheduled_jobs(const struct selection *selection, const uid_vec *users,
                                 struct node_jobs *node)
{
    VEC_EACH (process, &node->processes) {
        if (!begins_job(selection, users, node, process))
            continue;
        process->job = node_jobs_add(node, NULL, NULL, NULL, process->uid);
        process->job->job.extent = selection->names.count ? JOB_FOREST : JOB_LISTED;
        process->job->job.root = process->pid;
        process->job->has_script = true;
    }
    node_jobs_assign_descendants(node);
}

bool select_jobs(const struct selection *selection, struct node_jobs *node, node_job_vec *chosen)
{
    AUTO_VEC uid_vec users = { 0 }, excluded = { 0 };
    bool known = find_users(&node->users, &selection->users, &users) &&
                 find_users(&node->users, &selection->excluded_users, &excluded);

    if (known && (selection->all || users.count || selection->names.count))
        add_unscheduled_jobs(selection, &users, node);
    VEC_EACH (entry, &node->jobs) {
        const struct job *job = &(*entry)->job;
        uid_t owner = (*entry)->owner;

        if (known && job->root && !(*entry)->has_caller && !has_user(&excluded, owner) &&
            !has_named(node, job, &selection->excluded_names) &&
            (users.count == 0 || has_user(&users, owner)) &&
            (selection->names.count == 0 || has_named(node, job, &selection->names)))
            VEC_PUSH(chosen, *entry);
    }
    return known;
}
