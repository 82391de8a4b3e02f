#include "judge/world.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "judge/advice.h"
#include "judge/blame.h"
#include "judge/history.h"
#include "model/rank_table.h"

#define MAX_GROUPS_TOLD 8

/* Whether the other nodes were all that kept its own node from being sure. */
static bool is_stalled(const struct rank *rank)
{
    enum verdict verdict = rank->report->judgement.verdict;

    if (verdict == VERDICT_HUNG)
        return true;
    VEC_EACH (thread, &rank->process->threads) {
        bool is_private = thread->wait.kind <= WAIT_FUTEX || thread->wait.kind == WAIT_MPI;

        if (history_may_hide_progress(thread, rank->report->snapshot.history.patience))
            return false;
        if (thread->role != ROLE_SERVICE && thread->state != THREAD_ZOMBIE &&
            (thread->state != THREAD_PARKED || !is_private))
            return false;
    }
    return verdict == VERDICT_SUSPECT && !rank_waits_outside(rank);
}

/* The ranks that are in one place. */
struct group {
    const struct tree *caller, *leaf;
};
typedef VEC(struct group) group_vec;

// NOLINTNEXTLINE(misc-no-recursion): a tree is only as deep as the longest stack
static void list_groups(const struct tree *tree, group_vec *groups)
{
    VEC_EACH (branch, &tree->branches) {
        if ((*branch)->branches.count == 0)
            VEC_PUSH(groups, (struct group){ tree, *branch });
        list_groups(*branch, groups);
    }
}

static int compare_groups(const void *left, const void *right)
{
    const struct tree *a = ((const struct group *)left)->leaf,
                      *b = ((const struct group *)right)->leaf;
    int order = COMPARE(b->blamed, a->blamed) ?: COMPARE(a->weight, b->weight);

    return order ?: COMPARE(a->ranks.items[0], b->ranks.items[0]);
}

static int compare_number(const void *key, const void *item)
{
    return COMPARE(*(const int *)key, ((const struct rank *)item)->number);
}

static char *tell_group(const struct rank_table *table, const struct group *group)
{
    AUTO(labels_clear) struct labels hosts = { 0 };

    VEC_EACH (number, &group->leaf->ranks) {
        const struct rank *rank = VEC_FIND(&table->ranks, number, compare_number);
        if (rank)
            labels_add(&hosts, rank->report->snapshot.host);
    }

    AUTO_FREE char *ranks = tree_name_ranks(group->leaf);
    AUTO_FREE char *where = labels_fold(&hosts, LABELS_AS_HOSTS);
    bool is_call = text_starts_with(group->leaf->label, "in ") && group->caller->label;
    return alloc_format("%s on %s %s %s%s%s", ranks, where, group->leaf->weight == 1 ? "is" : "are",
                        group->leaf->label, is_call ? ", called from " : "",
                        is_call ? group->caller->label : "");
}

static char *join_first_two(const string_vec *groups)
{
    return groups->count > 1 ? alloc_format("%s, while %s", groups->items[0], groups->items[1])
                             : alloc_string(groups->count > 0 ? groups->items[0] : "");
}

static void tell_groups(const struct rank_table *table, struct finding *finding)
{
    group_vec groups = { 0 };

    list_groups(&table->tree, &groups);
    VEC_SORT(&groups, compare_groups);
    finding->fingerprint = hash_string(HASH_START, finding_kind_names.items[FINDING_MPI_STALL]);
    VEC_EACH (group, &groups) {
        /* A sum, so that it does not matter which group is the larger. */
        finding->fingerprint +=
            hash_string(hash_string(HASH_START, group->caller->label), group->leaf->label);
        if (finding->evidence.count < MAX_GROUPS_TOLD)
            VEC_PUSH(&finding->evidence, tell_group(table, group));

        const struct rank *rank = VEC_FIND(&table->ranks, group->leaf->ranks.items, compare_number);
        blame_thread(finding, rank ? rank->thread : NULL);
    }
    finding->summary = join_first_two(&finding->evidence);
    blame_lead_summary(finding);
    VEC_FREE(&groups);
}

static char *name_missing(const struct rank_table *table)
{
    struct text text;
    int next = 0;
    const char *separator = "";

    text_begin(&text);
    for (size_t i = 0; i <= table->ranks.count; i++) {
        int present = i < table->ranks.count ? table->ranks.items[i].number : table->world_size;

        if (present > next) {
            fprintf(text.out, "%s%d", separator, next);
            separator = ",";
        }
        if (present - 1 > next)
            fprintf(text.out, "-%d", present - 1);
        next = present + (i < table->ranks.count);
    }
    return text_end(&text);
}

/* Why the ranks together are not known to be stalled, or NULL. The caller owns it. */
static char *find_doubt(const struct rank_table *table, const struct tree *moving)
{
    if (table->ranks.count < (size_t)table->world_size) {
        AUTO_FREE char *missing = name_missing(table);
        AUTO_FREE char *hosts = labels_fold(&table->hosts, LABELS_AS_HOSTS);
        return alloc_format("there is no report of rank%s %s, only of those on %s",
                            (size_t)table->world_size - table->ranks.count == 1 ? "" : "s", missing,
                            hosts);
    }
    if (moving->ranks.count > 0) {
        AUTO_FREE char *ranks = tree_name_ranks(moving);
        return alloc_format("%s may yet move", ranks);
    }
    if (table->is_ambiguous)
        return alloc_string("these reports seem to be of more than one run of the program");
    if (table->since >= table->until)
        return alloc_string("the reports' quiet times do not overlap; take them at once, and check "
                            "the nodes' clocks");
    return NULL;
}

void world_judge(struct judgement *whole, const struct report *parts, size_t count)
{
    AUTO(rank_table_clear) struct rank_table table = rank_table_make(parts, count);
    AUTO(tree_clear) struct tree moving = { 0 };

    if (!table.is_pieced)
        return;
    whole->quiet_for = (duration)(MAX(0, table.until - table.since) * SECOND);
    VEC_EACH (rank, &table.ranks) {
        if (!is_stalled(rank))
            VEC_PUSH(&moving.ranks, rank->number);
    }
    if (moving.ranks.count == table.ranks.count)
        return;

    AUTO_FREE char *doubt = find_doubt(&table, &moving);
    struct finding finding = {
        .kind = FINDING_MPI_STALL,
        .confidence = doubt ? CONFIDENCE_POSSIBLE : CONFIDENCE_LIKELY,
        .advice = alloc_string(advice_for(FINDING_MPI_STALL)),
    };
    tell_groups(&table, &finding);
    VEC_PUSH(&finding.evidence,
             doubt ? alloc_format("this may not be a hang: %s", doubt)
                   : alloc_format("all %d ranks stood still together for %s", table.world_size,
                                  duration_format(whole->quiet_for).text));
    VEC_PUSH(&whole->findings, finding);
}
