#include "judge/nodes.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/ranges.h"
#include "base/text.h"
#include "judge/advice.h"
#include "model/mpi.h"

#define MAX_GROUPS_TOLD 8

const struct process *span_first_rank(const struct report *report)
{
    const struct process *first = NULL;
    int count = 0;

    VEC_EACH (process, &report->snapshot.processes) {
        if (process->rank != NO_RANK && count++ == 0)
            first = process;
    }
    return first && count < first->world_size ? first : NULL;
}

char *span_key(const struct report *report, const struct process *rank)
{
    const struct job_identity *job = &report->snapshot.job;

    return alloc_format("%d %s %s %s", rank->world_size, job->user ?: "", job->id ?: rank->name,
                        job->task ?: "");
}

static const struct thread *speaker_of(const struct process *process)
{
    VEC_EACH (thread, &process->threads) {
        if (thread->wait.kind == WAIT_MPI)
            return thread;
    }
    return process_thread(process, process->pid);
}

/* Whether the other nodes were all that kept its own node from being sure. */
static bool is_stalled(const struct report *report, const struct process *process,
                       const struct thread *speaker)
{
    if (report->judgement.verdict == VERDICT_HUNG)
        return true;
    VEC_EACH (thread, &process->threads) {
        bool is_private = thread->wait.kind <= WAIT_FUTEX || thread->wait.kind == WAIT_MPI;

        if (thread->role != ROLE_SERVICE && thread->state != THREAD_ZOMBIE &&
            (thread->state != THREAD_PARKED || !is_private))
            return false;
    }
    return report->judgement.verdict == VERDICT_SUSPECT &&
           !text_matches(speaker->wait.call, MPI_CALLS_TO_OUTSIDE);
}

static size_t count_mpi_frames(const struct stack *stack)
{
    size_t count = stack ? stack->count : 0;

    while (count > 0 && !text_matches(frame_module_name(&stack->frames[count - 1]), MPI_LIBRARIES))
        count--;
    return count;
}

static struct span_rank sight(const struct report *report, const struct process *process,
                              const struct thread *thread, struct catalog *catalog)
{
    bool in_mpi = thread->wait.kind == WAIT_MPI;
    double now = duration_seconds(duration_from_timespec(report->snapshot.time));
    AUTO_FREE char *activity =
        in_mpi ? alloc_format("in %s", thread->wait.call ?: "MPI")
        : thread->wait.kind == WAIT_NONE
            ? alloc_format("%s, outside MPI", thread_state_names.items[thread->state])
            : alloc_format("outside MPI, and %s", wait_phrase(thread->wait.kind));

    return (struct span_rank){
        .number = process->rank,
        .pid = process->pid,
        .host = catalog_string(catalog, report->snapshot.host),
        .activity = catalog_string(catalog, activity),
        .stack = catalog_import(catalog, thread->stack),
        .inside_mpi = in_mpi ? count_mpi_frames(thread->stack) : 0,
        .in_mpi = in_mpi,
        .stalled = is_stalled(report, process, thread),
        .since = now - duration_seconds(report->judgement.quiet_for),
        .until = now,
    };
}

void span_add(struct span *span, const struct report *report, struct catalog *catalog)
{
    size_t before = span->sightings.count;

    if (span->world_size == 0) {
        span->world_size = span_first_rank(report)->world_size;
        span->job = job_identity_copy_names(&report->snapshot.job);
    }
    VEC_EACH (process, &report->snapshot.processes) {
        const struct thread *thread = speaker_of(process);

        if (thread && process->rank >= 0 && process->rank < span->world_size)
            VEC_PUSH(&span->sightings, sight(report, process, thread, catalog));
    }
    span->most_in_one = MAX(span->most_in_one, span->sightings.count - before);
}

static int compare_sightings(const void *left, const void *right)
{
    const struct span_rank *a = left, *b = right;
    return COMPARE(a->number, b->number) ?: COMPARE(b->until, a->until);
}

static void keep_latest(struct span *span)
{
    size_t kept = 0;

    VEC_SORT(&span->sightings, compare_sightings);
    VEC_EACH (rank, &span->sightings) {
        const struct span_rank *latest = kept ? &span->sightings.items[kept - 1] : NULL;

        if (!latest || latest->number != rank->number)
            span->sightings.items[kept++] = *rank;
        else if ((latest->host != rank->host || latest->pid != rank->pid) &&
                 rank->until >= latest->since)
            span->ambiguous = true;
    }
    span->sightings.count = kept;
}

/* The ranks that are in one place. */
struct party {
    const struct tree *caller, *leaf;
};
typedef VEC(struct party) party_vec;

// NOLINTNEXTLINE(misc-no-recursion): a tree is only as deep as the longest stack
static void list_parties(const struct tree *tree, party_vec *parties)
{
    VEC_EACH (branch, &tree->branches) {
        if ((*branch)->branches.count == 0)
            VEC_PUSH(parties, (struct party){ tree, *branch });
        list_parties(*branch, parties);
    }
}

static int compare_parties(const void *left, const void *right)
{
    const struct tree *a = ((const struct party *)left)->leaf,
                      *b = ((const struct party *)right)->leaf;
    int order = COMPARE(b->blamed, a->blamed) ?: COMPARE(a->weight, b->weight);

    return order ?: COMPARE(a->ranks.items[0], b->ranks.items[0]);
}

static int compare_number(const void *key, const void *item)
{
    return COMPARE(*(const int *)key, ((const struct span_rank *)item)->number);
}

static char *tell_party(const struct span *span, const struct party *party)
{
    AUTO(labels_clear) struct labels hosts = { 0 };

    VEC_EACH (number, &party->leaf->ranks) {
        const struct span_rank *rank = VEC_FIND(&span->sightings, number, compare_number);
        if (rank)
            labels_add(&hosts, rank->host);
    }

    AUTO_FREE char *ranks = tree_name_ranks(party->leaf);
    AUTO_FREE char *where = labels_fold(&hosts, LABELS_AS_HOSTS);
    bool is_call = text_starts_with(party->leaf->label, "in ") && party->caller->label;
    return alloc_format("%s on %s %s %s%s%s", ranks, where, party->leaf->weight == 1 ? "is" : "are",
                        party->leaf->label, is_call ? ", called from " : "",
                        is_call ? party->caller->label : "");
}

static void tell_parties(struct span *span)
{
    struct finding *finding = &span->finding;
    party_vec parties = { 0 };

    list_parties(&span->tree, &parties);
    VEC_SORT(&parties, compare_parties);
    finding->fingerprint = hash_string(HASH_START, finding_kind_names.items[FINDING_MPI_STALL]);
    VEC_EACH (party, &parties) {
        /* A sum, so that it does not matter which group is the larger. */
        finding->fingerprint +=
            hash_string(hash_string(HASH_START, party->caller->label), party->leaf->label);
        if (finding->evidence.count < MAX_GROUPS_TOLD)
            VEC_PUSH(&finding->evidence, tell_party(span, party));
    }
    finding->summary = parties.count > 1 ? alloc_format("%s, while %s", finding->evidence.items[0],
                                                        finding->evidence.items[1])
                                         : alloc_string(finding->evidence.items[0]);
    VEC_FREE(&parties);
}

static char *name_missing(const struct span *span)
{
    struct text text;
    int next = 0;
    const char *separator = "";

    text_begin(&text);
    for (size_t i = 0; i <= span->sightings.count; i++) {
        int present =
            i < span->sightings.count ? span->sightings.items[i].number : span->world_size;

        if (present > next) {
            fprintf(text.out, "%s%d", separator, next);
            separator = ",";
        }
        if (present - 1 > next)
            fprintf(text.out, "-%d", present - 1);
        next = present + (i < span->sightings.count);
    }
    return text_end(&text);
}

/* Why the ranks together are not known to be stalled, or NULL. The caller owns it. */
static char *find_doubt(const struct span *span, const struct tree *moving)
{
    if (span->sightings.count < (size_t)span->world_size) {
        AUTO_FREE char *missing = name_missing(span);
        AUTO_FREE char *hosts = labels_fold(&span->hosts, LABELS_AS_HOSTS);
        return alloc_format("there is no report of rank%s %s, only of those on %s",
                            (size_t)span->world_size - span->sightings.count == 1 ? "" : "s",
                            missing, hosts);
    }
    if (moving->ranks.count > 0) {
        AUTO_FREE char *ranks = tree_name_ranks(moving);
        return alloc_format("%s may yet move", ranks);
    }
    if (span->ambiguous)
        return alloc_string("these reports seem to be of more than one run of the program");
    if (span->since >= span->until)
        return alloc_string("the reports' quiet times do not overlap; take them at once, and check "
                            "the nodes' clocks");
    return NULL;
}

void span_conclude(struct span *span, struct catalog *catalog)
{
    AUTO(tree_clear) struct tree moving = { 0 };

    keep_latest(span);
    if (span->sightings.count == 0)
        return;
    span->since = span->sightings.items->since;
    span->until = span->sightings.items->until;
    VEC_EACH (rank, &span->sightings) {
        labels_add(&span->hosts, rank->host);
        tree_add(&span->tree, catalog,
                 &(struct tree_path){ NULL, rank->stack, rank->inside_mpi, rank->activity, 1,
                                      rank->number, !rank->in_mpi });
        span->since = MAX(span->since, rank->since);
        span->until = MIN(span->until, rank->until);
        if (!rank->stalled)
            VEC_PUSH(&moving.ranks, rank->number);
    }
    tree_sort(&span->tree);
    tell_parties(span);

    AUTO_FREE char *doubt = find_doubt(span, &moving);
    struct finding *finding = &span->finding;
    finding->kind = FINDING_MPI_STALL;
    finding->advice = alloc_string(advice_for(FINDING_MPI_STALL));
    if (moving.ranks.count < span->sightings.count)
        finding->confidence = doubt ? CONFIDENCE_POSSIBLE : CONFIDENCE_LIKELY;
    VEC_PUSH(&finding->evidence,
             doubt ? alloc_format("this may not be a hang: %s", doubt)
                   : alloc_format(
                         "all %d ranks stood still together for %s", span->world_size,
                         duration_format((duration)((span->until - span->since) * SECOND)).text));
}

bool span_is_pieced(const struct span *span)
{
    return span->sightings.count > span->most_in_one;
}

enum verdict span_verdict(const struct span *span)
{
    enum confidence confidence = span->finding.confidence;
    return confidence > CONFIDENCE_POSSIBLE ? VERDICT_HUNG
           : confidence                     ? VERDICT_SUSPECT
                                            : VERDICT_WAITING;
}

struct report span_report(const struct span *span)
{
    struct report report;

    report_init(&report);
    report.snapshot.version = alloc_string(PACKAGE_VERSION);
    report.snapshot.host = labels_fold(&span->hosts, LABELS_AS_HOSTS);
    report.snapshot.time.tv_sec = (time_t)span->until;
    report.snapshot.job = job_identity_copy_names(&span->job);
    report.judgement.verdict = span_verdict(span);
    report.judgement.quiet_for = (duration)(MAX(0, span->until - span->since) * SECOND);
    if (span->finding.confidence)
        VEC_PUSH(&report.judgement.findings, finding_copy_words(&span->finding));
    return report;
}

void span_clear(struct span *span)
{
    free(span->key);
    job_identity_clear(&span->job);
    VEC_FREE(&span->sightings);
    labels_clear(&span->hosts);
    tree_clear(&span->tree);
    finding_clear(&span->finding);
}
