#include "render/wait_diagram.h"

#include <string.h>

#include "base/alloc.h"

struct member {
    const struct process *process;
    const struct thread *thread;
};

struct draft {
    struct member members[DIAGRAM_MAX_BOXES];
    size_t alike[DIAGRAM_MAX_BOXES];
    size_t count, culprits, left_out;
};

static bool has_owner(const struct thread *thread)
{
    VEC_EACH (holder, &thread->wait.holders) {
        if (holder->kind == HOLDER_THREAD || holder->kind == HOLDER_PROCESS)
            return true;
    }
    return false;
}

/* An idle pool is one box. Threads that wait for someone in particular each need their own. */
static bool are_alike(struct member a, struct member b)
{
    return a.process == b.process && a.thread->stack == b.thread->stack &&
           a.thread->wait.kind == b.thread->wait.kind && !has_owner(a.thread) &&
           !has_owner(b.thread);
}

static void enlist(struct draft *draft, struct member member)
{
    size_t i = 0;

    while (i < draft->count && !are_alike(draft->members[i], member))
        i++;
    if (i == DIAGRAM_MAX_BOXES) {
        draft->left_out++;
        return;
    }
    if (i == draft->count)
        draft->members[draft->count++] = member;
    draft->alike[i]++;
}

static char *name_member(struct member member)
{
    if (member.process->rank != NO_RANK)
        return alloc_format("rank %d (%d)", member.process->rank, member.thread->tid);
    if (member.thread->tid == member.process->pid)
        return alloc_format("%s (%d)", member.process->name, member.process->pid);
    if (strcmp(member.thread->name, member.process->name) == 0)
        return alloc_format("thread %d of %s", member.thread->tid, member.process->name);
    return alloc_format("thread \"%s\" (%d) of %s", member.thread->name, member.thread->tid,
                        member.process->name);
}

static char *name_activity(const struct thread *thread)
{
    if (thread->state == THREAD_STOPPED)
        return alloc_string("is stopped");
    if (thread->wait.kind == WAIT_MPI && thread->wait.call)
        return alloc_format("waits in %s", thread->wait.call);

    const struct frame *place =
        stack_find_application(thread->stack) ?: stack_find_outside_system(thread->stack);
    bool is_placed = place && place->file && place->function;
    return alloc_format("%s%s%s%s", wait_phrase(thread->wait.kind),
                        thread->wait.vanished_owner ? " whose owner is gone" : "",
                        is_placed ? " in " : "", is_placed ? place->function : "");
}

/* A report gives a process as a holder by its main thread's id, which may be off the chain. */
static size_t find_holder(const struct draft *draft, pid_t id)
{
    for (size_t i = 0; i < draft->count; i++) {
        if (draft->members[i].thread->tid == id)
            return i;
    }
    for (size_t i = 0; i < draft->count; i++) {
        if (draft->members[i].process->pid == id)
            return i;
    }
    return draft->count;
}

/* Culprits come first in the draft and last in the sketch, so that arrows mostly point down. */
static size_t place_of(const struct draft *draft, size_t member)
{
    return (member + draft->count - draft->culprits) % draft->count;
}

static void connect_party(const struct draft *draft, size_t member, struct diagram_box *party)
{
    const struct member *self = &draft->members[member];

    VEC_EACH (holder, &self->thread->wait.holders) {
        size_t other =
            holder->kind == HOLDER_OUTSIDE ? draft->count : find_holder(draft, holder->id);
        if (other < draft->count)
            party->holders |= UINT32_C(1) << place_of(draft, other);
    }
    for (size_t other = 0; !party->holders && !party->blamed && other < draft->culprits; other++) {
        if (draft->members[other].process == self->process)
            party->sharers |= UINT32_C(1) << place_of(draft, other);
    }
}

static void mark_cycles(struct wait_diagram *diagram)
{
    struct diagram_box *parties = diagram->parties.items;
    size_t count = diagram->parties.count;
    uint32_t reaches[DIAGRAM_MAX_BOXES];

    for (size_t i = 0; i < count; i++)
        reaches[i] = parties[i].holders;
    for (size_t via = 0; via < count; via++) {
        for (size_t i = 0; i < count; i++)
            reaches[i] |= reaches[i] >> via & 1 ? reaches[via] : 0;
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t other = 0; other < count; other++)
            parties[i].cycle |= parties[i].holders & (reaches[other] >> i & 1) << other;
    }
}

struct wait_diagram diagram_of_finding(const struct report *report, const struct finding *finding,
                                       struct catalog *catalog)
{
    struct draft draft = { 0 };

    for (size_t i = 0; i < finding->threads.count; i++) {
        struct process *process;
        const struct thread *thread =
            snapshot_thread(&report->snapshot, finding->threads.items[i], &process);

        if (thread)
            enlist(&draft, (struct member){ process, thread });
        if (i < finding->culprits)
            draft.culprits = draft.count;
    }

    struct wait_diagram diagram = { .left_out = draft.left_out };
    for (size_t place = 0; place < draft.count; place++) {
        size_t member = (place + draft.culprits) % draft.count;
        AUTO_FREE char *name = name_member(draft.members[member]);
        AUTO_FREE char *activity = name_activity(draft.members[member].thread);

        connect_party(&draft, member,
                      VEC_PUSH(&diagram.parties, (struct diagram_box){
                                                     .name = catalog_string(catalog, name),
                                                     .activity = catalog_string(catalog, activity),
                                                     .alike = draft.alike[member],
                                                     .blamed = member < draft.culprits,
                                                 }));
    }
    mark_cycles(&diagram);
    return diagram;
}
