#include "sweep/select.h"

#include <pwd.h>
#include <string.h>

#include "base/diag.h"
#include "base/text.h"
#include "sched/proxy.h"

#define KERNEL_NAME_LENGTH 15

typedef VEC(uid_t) uid_vec;

static bool find_users(const string_vec *names, uid_vec *uids)
{
    VEC_EACH (name, names) {
        char *end;
        unsigned long number = strtoul(*name, &end, 10);
        const struct passwd *user = *end ? getpwnam(*name) : NULL;

        if (*end ? !user : number != (uid_t)number) {
            diag_say("there is no user '%s'", *name);
            return false;
        }
        VEC_PUSH(uids, user ? user->pw_uid : (uid_t)number);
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

static bool is_named(const struct census_process *process, const string_vec *patterns)
{
    const char *name = process->stat.name;

    VEC_EACH (pattern, patterns) {
        if (text_matches(name, *pattern) ||
            (strlen(name) == KERNEL_NAME_LENGTH && text_starts_with(*pattern, name)))
            return true;
    }
    return false;
}

static bool has_named(const struct census *census, const struct job *job,
                      const string_vec *patterns)
{
    VEC_EACH (member, &job->listed) {
        if (is_named(census_process(census, member->pid), patterns))
            return true;
    }
    return false;
}

static bool is_wanted(const struct choice *choice, const uid_vec *users,
                      const struct census_process *process)
{
    return process->pid != 1 && !process->is_caller && !process->is_schedulers &&
           (users->count == 0 || has_user(users, process->uid)) &&
           (choice->names.count == 0 || is_named(process, &choice->names));
}

/*
 * A program that is asked for by name is one job with all that it starts. Otherwise a job is what
 * a shell calls one: a process group, so that a daemon or a login shell is not one with its work.
 */
static bool begins_job(const struct choice *choice, const uid_vec *users,
                       const struct census *census, const struct census_process *process)
{
    const struct census_process *elder = census_parent(census, process);

    if (process->job || !is_wanted(choice, users, process) || proxy_is_helper(process))
        return false;
    if (choice->names.count == 0)
        return !elder || !is_wanted(choice, users, elder) ||
               (elder->group != process->group && !proxy_is_helper(elder));
    while (elder && !is_wanted(choice, users, elder))
        elder = census_parent(census, elder);
    return !elder;
}

static void enter_others(const struct choice *choice, const uid_vec *users, struct census *census)
{
    VEC_EACH (process, &census->processes) {
        if (!begins_job(choice, users, census, process))
            continue;
        process->job = census_enter(census, NULL, NULL, NULL, process->uid);
        process->job->job.extent = choice->names.count ? JOB_FOREST : JOB_LISTED;
        process->job->job.root = process->pid;
        process->job->has_script = true;
    }
    census_settle(census);
}

bool choice_apply(const struct choice *choice, struct census *census, census_job_vec *chosen)
{
    uid_vec users = { 0 }, excluded = { 0 };
    bool known =
        find_users(&choice->users, &users) && find_users(&choice->excluded_users, &excluded);

    if (known && (choice->all || users.count || choice->names.count))
        enter_others(choice, &users, census);
    VEC_EACH (entry, &census->jobs) {
        const struct job *job = &(*entry)->job;
        uid_t owner = (*entry)->owner;

        if (known && job->root && !(*entry)->has_caller && !has_user(&excluded, owner) &&
            !has_named(census, job, &choice->excluded_names) &&
            (users.count == 0 || has_user(&users, owner)) &&
            (choice->names.count == 0 || has_named(census, job, &choice->names)))
            VEC_PUSH(chosen, *entry);
    }
    VEC_FREE(&users);
    VEC_FREE(&excluded);
    return known;
}
