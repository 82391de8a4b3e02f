#include "model/rank_table.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "model/mpi.h"

const struct process *rank_first_of_part(const struct snapshot *snapshot)
{
    const struct process *first = NULL;
    int count = 0;

    VEC_EACH (process, &snapshot->processes) {
        if (process->rank != NO_RANK && count++ == 0)
            first = process;
    }
    return first && count < first->world_size ? first : NULL;
}

const struct thread *rank_thread(const struct process *process)
{
    VEC_EACH (thread, &process->threads) {
        if (thread->wait.kind == WAIT_MPI)
            return thread;
    }
    return process_thread(process, process->pid);
}

bool rank_waits_outside(const struct rank *rank)
{
    return text_matches(rank->thread->wait.call, MPI_CALLS_TO_OUTSIDE);
}

/* Returns how many it has added. */
static size_t add_ranks(struct rank_table *table, const struct report *report)
{
    const struct process *first = rank_first_of_part(&report->snapshot);
    double now = duration_seconds(duration_from_timespec(report->snapshot.time));
    double since = now - duration_seconds(report->judgement.quiet_for);
    size_t before = table->ranks.count;

    if (!first)
        return 0;
    table->world_size = table->world_size ?: first->world_size;
    VEC_EACH (process, &report->snapshot.processes) {
        const struct thread *thread = rank_thread(process);

        if (thread && process->rank >= 0 && process->rank < table->world_size)
            VEC_PUSH(&table->ranks,
                     (struct rank){ process->rank, report, process, thread, since, now });
    }
    return table->ranks.count - before;
}

static int compare_ranks(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;
    return COMPARE(a->number, b->number) ?: COMPARE(b->until, a->until);
}

static bool is_same_process(const struct rank *a, const struct rank *b)
{
    return a->process->pid == b->process->pid &&
           strcmp(a->report->snapshot.host, b->report->snapshot.host) == 0;
}

static void keep_latest(struct rank_table *table)
{
    size_t kept = 0;

    VEC_SORT(&table->ranks, compare_ranks);
    VEC_EACH (rank, &table->ranks) {
        const struct rank *latest = kept ? &table->ranks.items[kept - 1] : NULL;

        if (!latest || latest->number != rank->number)
            table->ranks.items[kept++] = *rank;
        else if (!is_same_process(latest, rank) && rank->until >= latest->since)
            table->is_ambiguous = true;
    }
    table->ranks.count = kept;
}

static size_t count_mpi_frames(const struct stack *stack)
{
    size_t count = stack ? stack->count : 0;

    while (count > 0 && !text_matches(frame_module_name(&stack->frames[count - 1]), MPI_LIBRARIES))
        count--;
    return count;
}

static void add_to_tree(struct rank_table *table, const struct rank *rank)
{
    const struct thread *thread = rank->thread;
    bool in_mpi = thread->wait.kind == WAIT_MPI;
    AUTO_FREE char *activity =
        in_mpi ? alloc_format("in %s", thread->wait.call ?: "MPI")
        : thread->wait.kind == WAIT_NONE
            ? alloc_format("%s, outside MPI", thread_state_names.items[thread->state])
            : alloc_format("outside MPI, and %s", wait_phrase(thread->wait.kind));

    tree_add(&table->tree, table->catalog,
             &(struct tree_path){ NULL, thread->stack, in_mpi ? count_mpi_frames(thread->stack) : 0,
                                  activity, 1, rank->number, !in_mpi });
}

struct rank_table rank_table_make(const struct report *reports, size_t count)
{
    struct rank_table table = { .catalog = catalog_new() };
    size_t most_in_one = 0;

    for (const struct report *report = reports; report < reports + count; report++) {
        size_t added = add_ranks(&table, report);
        most_in_one = MAX(most_in_one, added);
    }
    keep_latest(&table);
    table.is_pieced = table.ranks.count > most_in_one;
    VEC_EACH (rank, &table.ranks) {
        bool is_first = rank == table.ranks.items;

        table.since = is_first ? rank->since : MAX(table.since, rank->since);
        table.until = is_first ? rank->until : MIN(table.until, rank->until);
        labels_add(&table.hosts, rank->report->snapshot.host);
        add_to_tree(&table, rank);
    }
    tree_sort(&table.tree);
    return table;
}

void rank_table_clear(struct rank_table *table)
{
    VEC_FREE(&table->ranks);
    labels_clear(&table->hosts);
    tree_clear(&table->tree);
    catalog_free(table->catalog);
}
