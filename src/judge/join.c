#include "judge/join.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/ranges.h"
#include "base/text.h"
#include "judge/crossings.h"
#include "judge/history.h"
#include "model/noted.h"

#define MAX_RANKS (1 << 22)
#define FIRST_SPARE_ID (1 << 22) /* Linux's PID_MAX_LIMIT */

/* An id means nothing off its node, so where two nodes have used one, the later gets another. */
struct id {
    pid_t local;
    size_t part;
    pid_t joined;
};

struct renumbering {
    VEC(struct id) ids;
    size_t part;
    struct catalog *catalog;
    const struct holder_set *set, *visited_set; /* the part's latest, which many waits share */
};

typedef void id_visitor(struct renumbering *renumbering, pid_t *id);

static int compare_ids(const void *left, const void *right)
{
    const struct id *a = left, *b = right;
    return COMPARE(a->local, b->local) ?: COMPARE(a->part, b->part);
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is an id_visitor
static void note_id(struct renumbering *renumbering, pid_t *id)
{
    if (*id)
        VEC_PUSH(&renumbering->ids, (struct id){ *id, renumbering->part, *id });
}

static void replace_id(struct renumbering *renumbering, pid_t *id)
{
    const struct id key = { *id, .part = renumbering->part };

    *id = (VEC_FIND(&renumbering->ids, &key, compare_ids) ?: &key)->joined;
}

static const struct holder_set *visit_set(struct renumbering *renumbering, id_visitor *visit,
                                          const struct holder_set *set)
{
    struct holder_set copy = { .is_guess = set->is_guess };

    if (set == renumbering->set)
        return renumbering->visited_set;
    VEC_EACH (member, &set->members) {
        struct holder *holder = VEC_PUSH(&copy.members, *member);

        if (holder->kind != HOLDER_OUTSIDE)
            visit(renumbering, &holder->id);
    }
    renumbering->set = set;
    renumbering->visited_set = catalog_holders(renumbering->catalog, &copy);
    VEC_FREE(&copy.members);
    return renumbering->visited_set;
}

static void visit_wait(struct renumbering *renumbering, id_visitor *visit, struct wait *wait)
{
    visit(renumbering, &wait->vanished_owner);
    VEC_EACH (holder, &wait->holders) {
        if (holder->set)
            holder->set = visit_set(renumbering, visit, holder->set);
        else if (holder->kind != HOLDER_OUTSIDE)
            visit(renumbering, &holder->id);
    }
}

static void visit_ids(struct renumbering *renumbering, id_visitor *visit, struct snapshot *part)
{
    renumbering->catalog = part->catalog;
    renumbering->set = NULL;
    visit(renumbering, &part->scope.root);
    VEC_EACH (process, &part->processes) {
        visit(renumbering, &process->pid);
        visit(renumbering, &process->ppid);
        visit(renumbering, &process->exiting_thread);
        visit(renumbering, &process->sample.live_tid);
        VEC_EACH (thread, &process->threads) {
            visit(renumbering, &thread->tid);
            visit_wait(renumbering, visit, &thread->wait);
        }
        VEC_EACH (task, &process->tasks) {
            visit(renumbering, &task->thread);
            visit_wait(renumbering, visit, &task->wait);
        }
    }
}

static void renumber(struct report *parts, size_t count)
{
    struct renumbering renumbering = { 0 };
    pid_t spare = FIRST_SPARE_ID;

    for (; renumbering.part < count; renumbering.part++)
        visit_ids(&renumbering, note_id, &parts[renumbering.part].snapshot);
    VEC_SORT(&renumbering.ids, compare_ids);
    VEC_EACH (id, &renumbering.ids) {
        bool is_taken = id > renumbering.ids.items && id[-1].local == id->local;

        if (is_taken && id[-1].part == id->part)
            id->joined = id[-1].joined;
        else if (is_taken || id->local >= FIRST_SPARE_ID)
            id->joined = spare++;
    }
    for (renumbering.part = 0; renumbering.part < count; renumbering.part++)
        visit_ids(&renumbering, replace_id, &parts[renumbering.part].snapshot);
    VEC_FREE(&renumbering.ids);
}

/* From here on a wait is as its notes have it, since those were made by what its own node has. */
static void settle_notes(struct process *process)
{
    process->limit.due_at = process_limit_due_at(process);
    process->noted_limit_at = 0;
    VEC_EACH (thread, &process->threads) {
        if (thread->noted_wait.kind == WAIT_NONE)
            continue;
        wait_clear(&thread->wait);
        thread->wait = thread->noted_wait;
        thread->noted_wait = (struct wait){ 0 };
    }
}

static void mark_processes(struct snapshot *part, bool is_first)
{
    const char *host = catalog_string(part->catalog, part->host);

    VEC_EACH (process, &part->processes) {
        bool is_script =
            is_first && process->pid == part->scope.root && !part->scope.script_elsewhere;

        settle_notes(process);
        process->host = host;
        process->local_pid = process->pid;
        process->is_launched = !is_script && !snapshot_process(part, process->ppid);
    }
}

static void take_part(struct snapshot *whole, struct snapshot *part)
{
    struct job_scope *scope = &whole->scope;

    history_join(&whole->history, part);
    whole->depth = MIN(whole->depth, part->depth);
    scope->purpose = MAX(scope->purpose, part->scope.purpose);
    if (part->event.kind != EVENT_NONE && whole->event.kind == EVENT_NONE)
        whole->event = (struct event){ part->event.kind, scope->root, .limit = part->event.limit };
    scope->brief |= part->scope.brief;
    scope->has_guests |= part->scope.has_guests;
    scope->opts_out |= part->scope.opts_out;
    scope->own_patience = MAX(scope->own_patience, part->scope.own_patience);
    scope->spread = MAX(scope->spread,
                        duration_from_timespec(part->time) - duration_from_timespec(whole->time));

    VEC_EACH (process, &part->processes) {
        if (process->local_pid == process->pid)
            process->local_pid = 0;
        VEC_PUSH(&whole->processes, *process);
    }
    VEC_FREE(&part->processes);
    VEC_EACH (warning, &part->warnings)
        VEC_PUSH(&whole->warnings, alloc_format("on %s, %s", part->host, *warning));
}

bool join_is_of_sweeps(const struct report *parts, size_t count)
{
    size_t scripts = 0;

    for (const struct report *part = parts; part < parts + count; part++) {
        if (part->snapshot.event.kind != EVENT_NONE || part->snapshot.scope.brief)
            return false;
        scripts += !part->snapshot.scope.script_elsewhere;
    }
    return parts->snapshot.job.scheduler && parts->snapshot.job.id && scripts <= 1;
}

/* Without a scheduler, each part has a command of its own, and the one with rank 0 leads. */
static bool follows(const struct snapshot *part)
{
    VEC_EACH (process, &part->processes) {
        if (process->rank == 0)
            return false;
    }
    return true;
}

/* The script's node comes first, so that its ids are kept. */
static int compare_parts(const void *left, const void *right)
{
    const struct snapshot *a = &((const struct report *)left)->snapshot,
                          *b = &((const struct report *)right)->snapshot;

    return COMPARE(a->scope.script_elsewhere, b->scope.script_elsewhere)
               ?: COMPARE(follows(a), follows(b)) ?: strcmp(a->host, b->host);
}

struct snapshot join_snapshots(struct report *parts, size_t count)
{
    AUTO(labels_clear) struct labels hosts = { 0 };
    const struct snapshot *first = &parts->snapshot;

    qsort(parts, count, sizeof *parts, compare_parts);
    for (size_t i = 0; i < count; i++)
        mark_processes(&parts[i].snapshot, i == 0);
    renumber(parts, count);

    struct snapshot whole = {
        .version = alloc_string_or_null(first->version),
        .time = first->time,
        .depth = first->depth,
        .job = job_identity_copy_names(&first->job),
        .scope = first->scope,
        .history = first->history,
        .catalog = catalog_share(first->catalog),
    };
    for (const struct report *part = parts; part < parts + count; part++) {
        labels_add(&hosts, part->snapshot.host);
        whole.history.now = MAX(whole.history.now, part->snapshot.history.now);
        if (duration_from_timespec(part->snapshot.time) < duration_from_timespec(whole.time))
            whole.time = part->snapshot.time;
    }
    whole.host = labels_fold(&hosts, LABELS_AS_HOSTS);
    for (size_t i = 0; i < count; i++)
        take_part(&whole, &parts[i].snapshot);
    snapshot_sort(&whole);
    crossings_resolve(&whole);
    return whole;
}

char *join_name_host(const char *host)
{
    char *name = alloc_format("%.*s", (int)strcspn(host, "."), host);

    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return name;
}

/* A scheduler's name for a node need not be its host's, and then the missing cannot be picked out.
 */
static char *name_silent(const struct snapshot *whole, const struct labels *heard, size_t count)
{
    AUTO(labels_clear) struct labels nodes = { 0 };
    AUTO(labels_clear) struct labels silent = { 0 };
    const char *list = whole->job.node_list;

    labels_unfold(&nodes, list ?: "", MAX_NODES);
    VEC_EACH (node, &nodes.names) {
        AUTO_FREE char *name = join_name_host(*node);

        if (!labels_have(heard, name))
            labels_add(&silent, *node);
    }
    if (silent.names.count == count)
        return labels_fold(&silent, LABELS_AS_HOSTS);
    return alloc_format("%zu of %s", count, list ?: "its nodes");
}

/* Where no scheduler says how many nodes a job has, its ranks tell whether all are there. */
static void count_ranks(struct snapshot *whole)
{
    int size = 0;
    VEC(int) missing = { 0 };

    VEC_EACH (process, &whole->processes)
        size = process->rank == NO_RANK ? size : MAX(size, process->world_size);
    size = MIN(size, MAX_RANKS);

    AUTO_FREE bool *is_there = alloc_zeroed((size_t)size + 1, sizeof *is_there);
    VEC_EACH (process, &whole->processes)
        is_there[process->rank >= 0 && process->rank < size ? process->rank : size] = true;
    for (int rank = 0; rank < size; rank++) {
        if (!is_there[rank])
            VEC_PUSH(&missing, rank);
    }
    whole->scope.has_all_nodes = size > 0 && missing.count == 0;
    if (missing.count == 0)
        return;

    struct text text;
    fprintf(text_begin(&text), "there is no snapshot of rank%s ", missing.count == 1 ? "" : "s");
    ranges_print(text.out, missing.items, missing.count);

    AUTO_FREE char *words = text_end(&text);
    whole->scope.unheard = catalog_string(whole->catalog, words);
    VEC_FREE(&missing);
}

void join_count_nodes(struct snapshot *whole, const struct labels *answered,
                      const struct labels *unwatched)
{
    AUTO(labels_clear) struct labels visited = { 0 };
    AUTO(labels_clear) struct labels heard = { 0 };
    size_t nodes = (size_t)whole->job.nodes;

    VEC_EACH (host, &answered->names) {
        AUTO_FREE char *name = join_name_host(*host);
        labels_add(&heard, name);
    }
    whole->scope.has_all_nodes = job_identity_has_parts(&whole->job) && heard.names.count >= nodes;
    whole->scope.unheard = NULL;
    if (nodes == 0 && heard.names.count > 1)
        count_ranks(whole);
    if (heard.names.count >= nodes)
        return;

    VEC_EACH (host, &unwatched->names) {
        AUTO_FREE char *name = join_name_host(*host);

        if (!labels_have(&heard, name))
            labels_add(&visited, *host);
        labels_add(&heard, name);
    }

    bool is_any_silent = heard.names.count < nodes;
    AUTO_FREE char *hosts = is_any_silent ? name_silent(whole, &heard, nodes - heard.names.count)
                                          : labels_fold(&visited, LABELS_AS_HOSTS);
    AUTO_FREE char *words =
        is_any_silent ? alloc_format("there is no recent snapshot of it from %s", hosts)
                      : alloc_format("someone has logged in to it on %s, or it has other processes "
                                     "there that are not watched",
                                     hosts);
    whole->scope.unheard = catalog_string(whole->catalog, words);
}
