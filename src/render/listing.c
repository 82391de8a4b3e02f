#include "render/listing.h"

#include <string.h>

#include "base/alloc.h"
#include "model/own_code.h"
#include "render/describe.h"
#include "render/line.h"

#define SHORT_GROUPS 4
#define SHORT_FRAMES 8
#define SHORT_FRAMES_BEFORE_OWN 2

static void print_heading(FILE *out, const char *indent, const struct group *group)
{
    AUTO_FREE char *words = describe_group(group);
    const struct process *process = group->process;

    line_print(out, "%s%s (%d)%s%s, %s", indent, process->name, process->local_pid ?: process->pid,
               process->host ? " on " : "", process->host ?: "", words);
}

/* The heading has room for only a few of them. */
static void print_all_members(FILE *out, const struct group *group)
{
    AUTO_FREE char *few = describe_members(group, DESCRIBE_FEW);
    AUTO_FREE char *all = describe_members(group, SIZE_MAX);

    if (strcmp(few, all) != 0)
        line_wrap(out, "  all: ", "%s", all);
}

/* Prints up to `count` frames from `start`, and returns the index of the next. */
static size_t print_frames(FILE *out, const struct stack *stack, size_t start, size_t count)
{
    size_t i = start;

    for (; i < stack->count && i - start < count; i++) {
        AUTO_FREE char *words = describe_frame(&stack->frames[i]);
        AUTO_FREE char *locals = alloc_string_or_null(stack->frames[i].locals);

        line_print(out, "    #%-3zu %s", i, words);
        for (char *rest = locals; rest;)
            line_print(out, "             %s", strsep(&rest, "\n"));
    }
    return i;
}

static void print_ending(FILE *out, const struct stack *stack)
{
    if (stack->truncated)
        line_print(out, "    (cut at %zu frames)", stack->count);
    else if (!stack->complete)
        line_print(out, "    (incomplete: no further caller could be found)");
}

void listing_stack(FILE *out, const struct stack *stack)
{
    print_frames(out, stack, 0, stack->count);
    print_ending(out, stack);
}

void listing_full(FILE *out, group_vec *groups)
{
    group_gather_by_stack(groups);
    for (size_t i = 0; i < groups->count; i++) {
        const struct group *group = &groups->items[i];
        const struct stack *stack = group->first->stack;

        if (i == 0 || group[-1].first->stack != stack)
            fputc('\n', out);
        print_heading(out, "", group);
        print_all_members(out, group);
        if (stack && (i + 1 == groups->count || group[1].first->stack != stack))
            listing_stack(out, stack);
    }
}

/* Of the system's innermost frames, only the one that the job called matters. */
static size_t find_entry_to_system(const struct stack *stack)
{
    const struct frame *own = stack_find_outside_system(stack);

    return own && own > stack->frames ? (size_t)(own - stack->frames) - 1 : 0;
}

static void print_top_frames(FILE *out, const struct stack *stack)
{
    const struct frame *place = stack_find_own(stack, 0) ?: stack_find_kind(stack, FRAME_MANAGED);
    size_t first_own = place ? (size_t)(place - stack->frames) : 0;
    size_t next = find_entry_to_system(stack);

    /* A runtime's own frames must not crowd out the program's. */
    if (first_own > next + SHORT_FRAMES / 2) {
        print_frames(out, stack, next, SHORT_FRAMES_BEFORE_OWN);
        line_print(out, "    ...");
        next = first_own - 1;
    }
    if (print_frames(out, stack, next, SHORT_FRAMES) < stack->count)
        line_print(out, "    ...");
    else
        print_ending(out, stack);
}

void listing_short(FILE *out, const group_vec *groups)
{
    size_t unlisted = 0;

    for (size_t i = 0; i < groups->count; i++) {
        const struct group *group = &groups->items[i];

        if (i >= SHORT_GROUPS) {
            unlisted += group->threads.count;
            continue;
        }
        print_heading(out, "  ", group);
        if (group->first->stack)
            print_top_frames(out, group->first->stack);
    }
    if (unlisted > 0)
        line_print(out, "  and %zu more thread%s", unlisted, unlisted == 1 ? "" : "s");
}

void listing_folded(FILE *out, const group_vec *groups)
{
    VEC_EACH (group, groups) {
        if (group == groups->items || group[-1].process != group->process) {
            AUTO_FREE char *process = describe_process(group->process);
            line_print(out, "  %s", process);
        }

        AUTO_FREE char *words = describe_group(group);
        AUTO_FREE char *location = describe_location(group->first->stack);
        line_print(out, "    %s%s%s", words, location ? ", in " : "", location ?: "");
    }
}
