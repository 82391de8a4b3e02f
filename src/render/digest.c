#include "render/digest.h"

#include <ctype.h>
#include <inttypes.h>
#include <search.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "format/ids.h"
#include "model/noted.h"
#include "render/describe.h"

#define MAX_WARNINGS 16

void digest_init(struct digest *digest)
{
    *digest = (struct digest){ .catalog = catalog_new() };
}

/* The item that is like `key`. A new one is a copy of it, and `is_new` is then set. */
static void *find_or_add(void **index, const void *key, size_t size, comparison_fn_t compare,
                         bool *is_new)
{
    void *const *known = tfind(key, index, compare);

    *is_new = !known;
    return known ? *known
                 : *(void **)alloc_checked(
                       tsearch(memcpy(alloc_zeroed(1, size), key, size), index, compare));
}

/* Without a scheduler, a job is known by its ranks, or by its host and its first process. */
static char *name_run(const struct report *report)
{
    const struct process *first = report->snapshot.processes.items;

    if (report->snapshot.job.id || !first)
        return describe_job_id(&report->snapshot.job) ?: alloc_string(report->snapshot.host);
    return snapshot_name_mpi_job(&report->snapshot)
               ?: alloc_format("%s %d %" PRIu64, report->snapshot.host, first->pid,
                               first->sample.start_time);
}

static void widen(struct timespec *first, struct timespec *last, struct timespec time, bool is_new)
{
    if (is_new || duration_from_timespec(time) < duration_from_timespec(*first))
        *first = time;
    if (is_new || duration_from_timespec(time) > duration_from_timespec(*last))
        *last = time;
}

static int compare_fingerprints(const void *left, const void *right)
{
    const struct bug *a = left, *b = right;
    return COMPARE(a->example.fingerprint, b->example.fingerprint);
}

static void take_example(struct digest *digest, struct bug *bug, const struct report *report,
                         const struct finding *finding)
{
    const struct thread *culprit =
        finding->threads.count ? snapshot_thread(&report->snapshot, finding->threads.items[0], NULL)
                               : NULL;
    AUTO_FREE char *job = describe_job_id(&report->snapshot.job);

    finding_clear(&bug->example);
    bug->example = finding_copy_words(finding);
    alloc_replace(&bug->example_origin,
                  job ? alloc_format("job %s on %s", job, report->snapshot.host)
                      : alloc_string(report->snapshot.host));
    bug->stack = culprit ? catalog_import(digest->catalog, culprit->stack) : NULL;
    VEC_FREE(&bug->diagram.boxes);
    bug->diagram = diagram_of_finding(report, finding, digest->catalog);
}

static void add_finding(struct digest *digest, const struct report *report,
                        const struct finding *finding, const char *run)
{
    bool is_new;
    struct bug *bug = find_or_add(&digest->bug_index,
                                  &(struct bug){ .example.fingerprint = finding->fingerprint },
                                  sizeof *bug, compare_fingerprints, &is_new);
    AUTO_FREE char *job = describe_job_id(&report->snapshot.job);

    if (is_new)
        VEC_PUSH(&digest->bugs, bug);
    if (is_new || finding->confidence > bug->example.confidence)
        take_example(digest, bug, report, finding);
    widen(&bug->first, &bug->last, report->snapshot.time, is_new);
    labels_add(&bug->runs, run);
    labels_add(&bug->hosts, report->snapshot.host);
    if (job)
        labels_add(&bug->jobs, job);
    if (report->snapshot.job.user)
        labels_add(&bug->users, report->snapshot.job.user);
}

static int compare_keys(const void *left, const void *right)
{
    return strcmp(((const struct mpi_job *)left)->key, ((const struct mpi_job *)right)->key);
}

static void add_part(struct digest *digest, const struct report *report)
{
    char *key = snapshot_name_mpi_job(&report->snapshot);
    if (!key)
        return;

    bool is_new;
    struct mpi_job *job = find_or_add(&digest->mpi_job_index, &(struct mpi_job){ .key = key },
                                      sizeof *job, compare_keys, &is_new);
    if (is_new)
        VEC_PUSH(&digest->mpi_jobs, job);
    else
        free(key);
    mpi_job_add(job, &report->snapshot, digest->catalog);
}

static int compare_stack_counts(const void *left, const void *right)
{
    const struct stack_count *a = left, *b = right;
    int order = COMPARE((uintptr_t)a->stack, (uintptr_t)b->stack)
                    ?: COMPARE((uintptr_t)a->process, (uintptr_t)b->process);

    order = order ?: COMPARE((uintptr_t)a->thread, (uintptr_t)b->thread);
    return order ?: COMPARE(a->doing, b->doing);
}

/* The threads of a pool share a name: "worker-1" and "worker-12" are both "worker-*". */
static const char *name_pool(struct catalog *catalog, const char *name)
{
    AUTO_FREE char *pattern = alloc_string(name);
    char *end = pattern;

    for (const char *at = name; *at; at++) {
        if (!isdigit((unsigned char)*at))
            *end++ = *at;
        else if (at == name || !isdigit((unsigned char)at[-1]))
            *end++ = '*';
    }
    *end = '\0';
    return catalog_string(catalog, pattern);
}

static void count_stack(struct digest *digest, struct stack_count key, bool blamed)
{
    bool is_new;
    struct stack_count *seen =
        find_or_add(&digest->stack_index, &key, sizeof key, compare_stack_counts, &is_new);

    if (is_new)
        VEC_PUSH(&digest->stack_counts, seen);
    else
        seen->count += key.count;
    seen->blamed |= blamed;
}

struct tree digest_merge_stacks(const struct digest *digest)
{
    struct tree tree = { 0 };

    VEC_EACH (item, &digest->stack_counts) {
        const struct stack_count *seen = *item;
        AUTO_FREE char *leaf =
            seen->thread ? alloc_format("\"%s\" %s", seen->thread, doing_phrase(seen->doing))
                         : alloc_string(doing_phrase(seen->doing));

        tree_add(&tree, digest->catalog,
                 &(struct tree_path){ seen->process, seen->stack, 0, leaf, seen->count, NO_RANK,
                                      seen->blamed });
    }
    tree_sort(&tree);
    return tree;
}

bool digest_has_only_profiles(const struct digest *digest)
{
    return digest->profiles == digest->reports && digest->bugs.count == 0;
}

const char *digest_unit(const struct digest *digest)
{
    return digest->profiles || (digest->reports > 1 && !digest->many_runs) ? "sample" : "thread";
}

/* Returns the tally with its stack and call in the digest's catalog. */
static struct tally count_tally(struct digest *digest, const struct report *report,
                                const struct sampled_thread *thread, struct tally tally,
                                bool blamed)
{
    struct catalog *catalog = digest->catalog;
    struct posture *posture = &tally.posture;

    if (report->snapshot.catalog != catalog)
        posture->stack = catalog_import(catalog, posture->stack);
    posture->call = catalog_string(catalog, posture->call);
    count_stack(digest,
                (struct stack_count){
                    .process = catalog_string(catalog, thread->process),
                    .thread = strcmp(thread->name, thread->process) == 0
                                  ? NULL
                                  : name_pool(catalog, thread->name),
                    .stack = posture->stack,
                    .doing = doing_of(posture->activity, posture->wait),
                    .count = tally.count,
                },
                blamed);
    return tally;
}

/* The ids of different jobs' threads mean nothing side by side. */
static struct sampled_thread name_track(const struct digest *digest, struct sampled_thread thread)
{
    thread.process = catalog_string(digest->catalog, thread.process);
    thread.name = catalog_string(digest->catalog, thread.name);
    return digest->many_runs ? (struct sampled_thread){ .process = thread.process, thread.process }
                             : thread;
}

static struct posture posture_of(const struct thread *thread)
{
    enum wait_kind wait = thread_wait(thread)->kind;
    enum activity activity = wait != WAIT_NONE                 ? ACTIVITY_WAITS
                             : thread->state == THREAD_ACTIVE  ? ACTIVITY_RUNS
                             : thread->state == THREAD_STOPPED ? ACTIVITY_STOPPED
                                                               : ACTIVITY_UNREAD;

    return (struct posture){ activity, wait, thread->stack, .gap = thread->gap };
}

static void add_tasks(struct digest *digest, const struct report *report)
{
    VEC_EACH (process, &report->snapshot.processes) {
        VEC_EACH (task, &process->tasks) {
            const struct posture posture = { ACTIVITY_RUNS, task->wait.kind, .stack = task->stack };

            if (!task->thread)
                count_tally(digest, report,
                            &(struct sampled_thread){ .process = process->name, task->name },
                            (struct tally){ posture, 1 }, false);
        }
    }
}

/* A look stands for the time since the one before. */
static void add_look(struct digest *digest, const struct report *report)
{
    struct profile *profile = &digest->profile;
    bool is_sample = digest->wants_profile || !digest->many_runs;
    duration begin = profile->length;
    AUTO_VEC pid_vec culprits = { 0 };

    VEC_EACH (finding, &report->judgement.findings) {
        for (size_t i = 0; i < finding->culprits; i++)
            VEC_PUSH(&culprits, finding->threads.items[i]);
    }
    ids_sort(&culprits);
    profile->rounds += is_sample;
    if (!digest->many_runs && !digest->profiles) {
        profile->length =
            duration_from_timespec(digest->last) - duration_from_timespec(digest->first);
        profile->interval = profile->length / (duration)MAX(profile->rounds - 1, 1);
    }
    THREAD_EACH (process, thread, &report->snapshot) {
        if (thread->state == THREAD_ZOMBIE)
            continue;

        const struct sampled_thread who = { process->pid, thread->tid, process->name,
                                            .name = thread_name(thread) };
        struct tally tally =
            count_tally(digest, report, &who, (struct tally){ posture_of(thread), 1 },
                        ids_contain(&culprits, thread->tid));
        if (is_sample)
            profile_add(profile, &(struct sample){ name_track(digest, who), tally.posture, begin,
                                                   profile->length, 1 });
    }
    add_tasks(digest, report);
}

/* What is lost to rounding is carried to the next count. */
static uint64_t rescale(uint64_t count, double ratio, double *carry)
{
    double exact = MIN((double)count * ratio + *carry, PROFILE_MAX_COUNT);
    uint64_t whole = (uint64_t)exact;

    *carry = exact - (double)whole;
    return whole;
}

/* One of the same job's follows the last, and another job's has no place on the timeline. */
static void add_profile(struct digest *digest, const struct report *report)
{
    struct profile *profile = &digest->profile;
    duration start = profile->length;

    /* Samples add up only if each stands for the same time, which is that of the first profile. */
    if (!digest->profiles || !profile->interval)
        profile->interval = report->profile.interval;

    double ratio =
        report->profile.interval ? (double)report->profile.interval / (double)profile->interval : 1;
    double carry = 0.5;

    VEC_EACH (track, &report->profile.tracks) {
        struct sampled_thread who = name_track(digest, track->thread);

        VEC_EACH (tally, &track->tallies) {
            struct tally own = { tally->posture, rescale(tally->count, ratio, &carry) };

            if (own.count == 0)
                continue;
            own = count_tally(digest, report, &track->thread, own, false);
            profile_add(profile, &(struct sample){ who, own.posture, .count = own.count });
        }
        VEC_EACH (spell, &track->spells)
            profile_add_spell(profile, who,
                              (struct spell){ start + spell->begin, start + spell->end,
                                              spell->activity, spell->wait });
    }
    profile->rounds += rescale(report->profile.rounds, ratio, &(double){ 0.5 });
    profile->length = MIN(start + report->profile.length, DURATION_MAX);
    digest->profiles++;
}

static void add_devices(struct digest *digest, const struct snapshot *snapshot)
{
    string_vec lines = describe_devices(snapshot);

    digest->gpus = snapshot->job.gpus;
    if (lines.count == 0)
        return;
    string_vec_clear(&digest->devices);
    digest->devices = lines;
}

void digest_add(struct digest *digest, const struct report *report)
{
    AUTO_FREE char *run = name_run(report);

    widen(&digest->first, &digest->last, report->snapshot.time, digest->reports++ == 0);
    ++*(report->recovery.time ? &digest->recoveries : &digest->verdicts[report->judgement.verdict]);
    roster_add(&digest->roster, run, report);
    labels_add(&digest->hosts, report->snapshot.host);
    if (!digest->only_run)
        digest->only_run = alloc_string(run);
    if (!digest->is_profile)
        digest->many_runs |= strcmp(digest->only_run, run) != 0 || digest->hosts.names.count > 1;

    for (size_t i = 0; digest->reports == 1 && i < report->snapshot.job.command.count; i++)
        VEC_PUSH(&digest->command, alloc_string(report->snapshot.job.command.items[i]));
    for (size_t i = 0;
         digest->warnings.names.count < MAX_WARNINGS && i < report->snapshot.warnings.count; i++)
        labels_add(&digest->warnings, report->snapshot.warnings.items[i]);

    add_part(digest, report);
    if (!digest->many_runs)
        add_devices(digest, &report->snapshot);
    VEC_EACH (finding, &report->judgement.findings)
        add_finding(digest, report, finding, run);
    (report->profile.rounds ? add_profile : add_look)(digest, report);
}

static int compare_importance(const void *left, const void *right)
{
    const struct bug *a = *(struct bug *const *)left, *b = *(struct bug *const *)right;
    int order = COMPARE(b->fates[FATE_FAILED], a->fates[FATE_FAILED]) ?: COMPARE(b->fates[FATE_SUSPECT], a->fates[FATE_SUSPECT]) ?: COMPARE(b->runs.names.count, a->runs.names.count)
                    ?: COMPARE(b->example.confidence, a->example.confidence);

    return order ?: compare_fingerprints(a, b);
}

/* A job that has failed of another bug is only a suspect of one that was never more than possible.
 */
static void count_fates(struct digest *digest, struct bug *bug)
{
    enum fate worst = bug->example.confidence == CONFIDENCE_POSSIBLE ? FATE_SUSPECT : FATE_FAILED;

    VEC_EACH (run, &bug->runs.names)
        bug->fates[MAX(roster_fate(roster_find(&digest->roster, *run)), worst)]++;
}

void digest_conclude(struct digest *digest)
{
    size_t mpi_jobs = 0;

    VEC_EACH (mpi_job, &digest->mpi_jobs) {
        if (mpi_job_conclude(*mpi_job, digest->catalog))
            digest->mpi_jobs.items[mpi_jobs++] = *mpi_job;
    }
    digest->mpi_jobs.count = mpi_jobs;
    VEC_EACH (bug, &digest->bugs)
        count_fates(digest, *bug);
    VEC_SORT(&digest->bugs, compare_importance);
}

static void free_bug(void *item)
{
    struct bug *bug = item;

    finding_clear(&bug->example);
    free(bug->example_origin);
    VEC_FREE(&bug->diagram.boxes);
    labels_clear(&bug->runs);
    labels_clear(&bug->hosts);
    labels_clear(&bug->jobs);
    labels_clear(&bug->users);
    free(bug);
}

static void free_mpi_job(void *mpi_job)
{
    mpi_job_clear(mpi_job);
    free(mpi_job);
}

void digest_clear(struct digest *digest)
{
    tdestroy(digest->bug_index, free_bug);
    tdestroy(digest->mpi_job_index, free_mpi_job);
    tdestroy(digest->stack_index, free);
    VEC_FREE(&digest->bugs);
    VEC_FREE(&digest->mpi_jobs);
    VEC_FREE(&digest->stack_counts);
    profile_clear(&digest->profile);
    roster_clear(&digest->roster);
    labels_clear(&digest->hosts);
    labels_clear(&digest->warnings);
    string_vec_clear(&digest->command);
    string_vec_clear(&digest->devices);
    free(digest->only_run);
    catalog_free(digest->catalog);
}
