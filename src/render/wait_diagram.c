#include "render/wait_diagram.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/noted.h"
#include "model/own_code.h"
#include "render/line.h"

struct member {
    const struct process *process;
    const struct thread *thread;
};

struct member_list {
    struct member members[DIAGRAM_MAX_BOXES];
    size_t alike[DIAGRAM_MAX_BOXES];
    size_t count, culprits, left_out;
};

static bool has_owner(const struct thread *thread)
{
    HOLDER_EACH (holder, &thread_wait(thread)->holders) {
        if (holder->kind == HOLDER_THREAD || holder->kind == HOLDER_PROCESS)
            return true;
    }
    return false;
}

/* An idle pool is one box. Threads that wait for someone in particular each need their own. */
static bool are_alike(struct member a, struct member b)
{
    return a.process == b.process && a.thread->stack == b.thread->stack &&
           thread_wait(a.thread)->kind == thread_wait(b.thread)->kind && !has_owner(a.thread) &&
           !has_owner(b.thread);
}

static void add_member(struct member_list *list, struct member member)
{
    size_t i = 0;

    while (i < list->count && !are_alike(list->members[i], member))
        i++;
    if (i == DIAGRAM_MAX_BOXES) {
        list->left_out++;
        return;
    }
    if (i == list->count)
        list->members[list->count++] = member;
    list->alike[i]++;
}

static char *name_member(struct member member)
{
    if (member.process->rank != NO_RANK)
        return alloc_format("rank %d (%d)", member.process->rank, member.thread->tid);
    if (member.thread->tid == member.process->pid)
        return alloc_format("%s (%d)", member.process->name, member.process->pid);
    if (strcmp(thread_name(member.thread), member.process->name) == 0)
        return alloc_format("thread %d of %s", member.thread->tid, member.process->name);
    return alloc_format("thread \"%s\" (%d) of %s", thread_name(member.thread), member.thread->tid,
                        member.process->name);
}

static char *name_activity(const struct thread *thread)
{
    if (thread->state == THREAD_STOPPED)
        return alloc_string("is stopped");
    if (wait_is_for_ranks(thread_wait(thread)) && thread_wait(thread)->call)
        return alloc_format("waits in %s", thread_wait(thread)->call);

    const struct frame *frame =
        stack_find_place(thread->stack) ?: stack_find_outside_system(thread->stack);
    bool has_source = frame && frame->file && frame->function;
    return alloc_format("%s%s%s%s", wait_phrase(thread_wait(thread)->kind),
                        thread_wait(thread)->vanished_owner ? " whose owner is gone" : "",
                        has_source ? " in " : "", has_source ? frame->function : "");
}

/* A report gives a process as a holder by its main thread's id, which may be off the chain. */
static size_t find_holder(const struct member_list *list, pid_t id)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->members[i].thread->tid == id)
            return i;
    }
    for (size_t i = 0; i < list->count; i++) {
        if (list->members[i].process->pid == id)
            return i;
    }
    return list->count;
}

/* Culprits come first in the list and last in the diagram, so that arrows mostly point down. */
static size_t row_of(const struct member_list *list, size_t member)
{
    return (member + list->count - list->culprits) % list->count;
}

static void connect_box(const struct member_list *list, size_t member, struct diagram_box *box)
{
    const struct member *self = &list->members[member];

    HOLDER_EACH (holder, &thread_wait(self->thread)->holders) {
        size_t other = holder->kind == HOLDER_OUTSIDE ? list->count : find_holder(list, holder->id);
        if (other < list->count)
            box->holders |= UINT32_C(1) << row_of(list, other);
    }
    for (size_t other = 0; !box->holders && !box->blamed && other < list->culprits; other++) {
        if (list->members[other].process == self->process)
            box->sharers |= UINT32_C(1) << row_of(list, other);
    }
}

static void mark_cycles(struct wait_diagram *diagram)
{
    struct diagram_box *boxes = diagram->boxes.items;
    size_t count = diagram->boxes.count;
    uint32_t reaches[DIAGRAM_MAX_BOXES];

    for (size_t i = 0; i < count; i++)
        reaches[i] = boxes[i].holders;
    for (size_t via = 0; via < count; via++) {
        for (size_t i = 0; i < count; i++)
            reaches[i] |= reaches[i] >> via & 1 ? reaches[via] : 0;
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t other = 0; other < count; other++)
            boxes[i].cycle |= boxes[i].holders & (reaches[other] >> i & 1) << other;
    }
}

struct wait_diagram diagram_of_finding(const struct report *report, const struct finding *finding,
                                       struct catalog *catalog)
{
    struct member_list list = { 0 };

    for (size_t i = 0; i < finding->threads.count; i++) {
        struct process *process;
        const struct thread *thread =
            snapshot_thread(&report->snapshot, finding->threads.items[i], &process);

        if (thread)
            add_member(&list, (struct member){ process, thread });
        if (i < finding->culprits)
            list.culprits = list.count;
    }

    struct wait_diagram diagram = { .left_out = list.left_out };
    for (size_t row = 0; row < list.count; row++) {
        size_t member = (row + list.culprits) % list.count;
        AUTO_FREE char *name = name_member(list.members[member]);
        AUTO_FREE char *activity = name_activity(list.members[member].thread);

        connect_box(&list, member,
                    VEC_PUSH(&diagram.boxes, (struct diagram_box){
                                                 .name = catalog_string(catalog, name),
                                                 .activity = catalog_string(catalog, activity),
                                                 .alike = list.alike[member],
                                                 .blamed = member < list.culprits,
                                             }));
    }
    mark_cycles(&diagram);
    return diagram;
}

/* The boxes form one column and the arrows curve beside it, so that no line can cross a word. */
enum {
    BOX_WIDTH = 420,
    BOX_HEIGHT = 48,
    PITCH = 66,
    MARGIN = 120,
};

static int top_of(size_t row)
{
    return (int)row * PITCH + 2;
}

static void print_box(FILE *out, const struct diagram_box *box, size_t row)
{
    AUTO_FREE char *name = box->alike > 1
                               ? alloc_format("%s, and %zu like it", box->name, box->alike - 1)
                               : alloc_string(box->name);

    fprintf(out, "<g class=\"box%s\" transform=\"translate(%d %d)\">", box->blamed ? " blamed" : "",
            MARGIN, top_of(row));
    line_markup(out, "<title>", name, "</title>");
    fprintf(out, "<rect width=\"%d\" height=\"%d\" rx=\"8\"/><svg width=\"%d\" height=\"%d\">",
            BOX_WIDTH, BOX_HEIGHT, BOX_WIDTH - 8, BOX_HEIGHT);
    line_markup(out, "<text x=\"14\" y=\"20\" class=\"name\">", name, "</text>");
    line_markup(out, "<text x=\"14\" y=\"38\">", box->activity, "</text></svg></g>\n");
}

/* Arrows down leave on the right, and arrows up, or to the box itself, on the left. */
static void print_arrow(FILE *out, size_t from, size_t to, const char *style)
{
    int side = to > from ? 1 : -1;
    int x = to > from ? MARGIN + BOX_WIDTH : MARGIN;
    int bend = side * MIN(MARGIN + 20, 30 + 18 * abs((int)to - (int)from));
    int start = top_of(from) + BOX_HEIGHT / 2 + 10 * side,
        end = top_of(to) + BOX_HEIGHT / 2 - 10 * side;

    fprintf(out, "<g class=\"arrow %s\"><path d=\"M%d %dC%d %d %d %d %d %d\"/>", style, x, start,
            x + bend, start, x + bend, end, x + 10 * side, end);
    fprintf(out, "<polygon points=\"%d,%d %d,%d %d,%d\"/></g>\n", x + side, end, x + 12 * side,
            end - 5, x + 12 * side, end + 5);
}

/* Returns whether any is part of a cycle. */
static bool print_arrows(FILE *out, const struct wait_diagram *diagram, size_t from)
{
    const struct diagram_box *box = &diagram->boxes.items[from];

    for (size_t to = 0; to < diagram->boxes.count; to++) {
        if (box->holders >> to & 1)
            print_arrow(out, from, to, box->cycle >> to & 1 ? "cycle" : "held");
        else if (box->sharers >> to & 1)
            print_arrow(out, from, to, "shared");
    }
    return box->cycle != 0;
}

void diagram_print(FILE *out, const struct wait_diagram *diagram)
{
    int width = BOX_WIDTH + 2 * MARGIN,
        height = top_of(diagram->boxes.count) - (PITCH - BOX_HEIGHT) + 2;
    bool has_cycle = false, has_holders = false, has_sharers = false;

    if (diagram->boxes.count == 0)
        return;
    fprintf(out,
            "<figure><svg role=\"img\" aria-label=\"Who waits for whom\" width=\"%d\" viewBox=\"0 "
            "0 %d %d\">\n",
            width, width, height);
    for (size_t i = 0; i < diagram->boxes.count; i++) {
        print_box(out, &diagram->boxes.items[i], i);
        has_cycle |= print_arrows(out, diagram, i);
        has_holders |= diagram->boxes.items[i].holders != 0;
        has_sharers |= diagram->boxes.items[i].sharers != 0;
    }
    fprintf(out, "</svg><figcaption>Culprits are outlined.%s%s%s",
            has_holders ? " An arrow points to whoever can end the wait." : "",
            has_sharers ? " A dashed arrow is a wait with no known owner." : "",
            has_cycle ? " <b class=\"bad\">The thick red arrows form a cycle.</b>" : "");
    if (diagram->left_out > 0)
        fprintf(out, " %zu more threads are not drawn.", diagram->left_out);
    fputs("</figcaption></figure>\n", out);
}
