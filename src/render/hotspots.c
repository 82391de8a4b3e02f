#include "render/hotspots.h"

#include <search.h>
#include <string.h>

#include "base/alloc.h"
#include "base/numbering.h"
#include "format/ids.h"
#include "model/call.h"
#include "model/own_code.h"
#include "model/place.h"
#include "render/describe.h"

struct finder {
    struct hotspots hotspots;
    struct numbering stacks;
    VEC(const struct frame *) own; /* of each of those, which is slow to find */
    pid_vec authors;               /* the processes that have shown a line of the user's */
};

static const struct frame *find_own(struct finder *finder, const struct stack *stack)
{
    size_t number = numbering_get(&finder->stacks, stack);

    if (number == finder->own.count)
        VEC_PUSH(&finder->own, stack_find_own(stack, 0));
    return finder->own.items[number];
}

static enum spot_kind classify(const struct finder *finder, const struct sampled_thread *thread,
                               const struct posture *posture, const struct frame *own)
{
    if (own || (!posture->stack && posture->gap != GAP_KERNEL))
        return own ? SPOT_OWN : SPOT_UNREAD;
    return posture->activity != ACTIVITY_WAITS ||
                   (thread->pid == thread->tid && !ids_contain(&finder->authors, thread->pid))
               ? SPOT_OUTSIDE
               : SPOT_IDLE;
}

static char *name_function(const struct stack *stack)
{
    const struct frame *frame = stack_find_place(stack) ?: stack_find_kind(stack, FRAME_MANAGED);

    frame = frame ?: stack_find_outside_system(stack);

    /* In a stripped program, the call that it makes says more than its file's name. */
    if (frame && !frame->function && frame > stack->frames && frame[-1].function)
        frame--;
    frame = frame ?: stack->count ? stack->frames : NULL;
    return frame ? describe_function(frame) : alloc_string("");
}

/* A comprehension or a lambda counts with the line that it is on. */
char *hotspots_name_line(const struct frame *own)
{
    AUTO_FREE char *function = alloc_string_or_null(own->function);
    char *nameless = function ? strstr(function, ".<locals>.<") : NULL;

    if (nameless)
        *nameless = '\0';
    return place_describe(
        &(struct place){ .function = function, .file = (char *)own->file, .line = own->line });
}

/* Where the line's own call has no name: the machine code that it leads to, past its interpreter.
 */
static char *name_library(const struct stack *stack, const struct frame *own)
{
    const struct module *caller = NULL;

    for (const struct frame *frame = own; !caller && frame < stack->frames + stack->count; frame++)
        caller = frame->module;
    for (const struct frame *frame = own; frame-- > stack->frames;) {
        if (frame->module && frame->module != caller && !frame->guessed &&
            (!frame_is_system(frame) || own->kind == FRAME_NATIVE))
            return alloc_string(frame->function ? frame->function + strspn(frame->function, "_")
                                                : frame_module_name(frame));
    }
    return alloc_string("");
}

char *hotspots_name_call(const struct posture *posture, const struct frame *own)
{
    if (!posture->stack)
        return alloc_string(describe_gap(posture->gap) ?: "no stack");
    if (!own)
        return name_function(posture->stack);

    struct wait wait = { .kind = posture->wait };
    wait.call = wait.kind >= WAIT_MUTEX && wait.kind <= WAIT_FUTEX ? (char[]){ "futex" } : NULL;
    return alloc_string_or_null(posture->call) ?: call_name(posture->stack, own, &wait) ?: name_library(posture->stack, own);
}

static int compare_keys(const void *left, const void *right)
{
    const struct spot *a = left, *b = right;

    return COMPARE(a->kind, b->kind) ?: strcmp(a->where, b->where) ?: strcmp(a->call, b->call);
}

static int compare_shares(const void *left, const void *right)
{
    const struct spot *a = *(struct spot *const *)left, *b = *(struct spot *const *)right;

    return COMPARE(a->kind, b->kind) ?: COMPARE(b->doings.total, a->doings.total) ?: compare_keys(a, b);
}

static void free_spot(void *item)
{
    struct spot *spot = item;

    free(spot->where);
    free(spot->call);
    free(spot);
}

static void add_tally(struct finder *finder, const struct track *track, const struct tally *tally)
{
    const struct frame *own = find_own(finder, tally->posture.stack);
    struct hotspots *hotspots = &finder->hotspots;
    struct spot *key = alloc_zeroed(1, sizeof *key);

    key->kind = classify(finder, &track->thread, &tally->posture, own);
    key->where = own ? hotspots_name_line(own) : alloc_string(track->thread.process);
    key->call = key->kind == SPOT_OUTSIDE && track->thread.is_service
                    ? alloc_string("its runtime's threads")
                    : hotspots_name_call(&tally->posture, own);

    struct spot *spot =
        *(struct spot **)alloc_checked(tsearch(key, &hotspots->index, compare_keys));
    if (spot == key)
        VEC_PUSH(&hotspots->spots, spot);
    else
        free_spot(key);
    doings_add(&spot->doings, tally);
    spot->threads += spot->last != track;
    spot->last = track;
    VEC_PUSH(&hotspots->of_tallies, spot);
}

struct hotspots hotspots_find(const struct profile *profile)
{
    struct finder finder = { 0 };

    VEC_EACH (track, &profile->tracks) {
        VEC_EACH (tally, &track->tallies) {
            if (find_own(&finder, tally->posture.stack)) {
                VEC_PUSH(&finder.authors, track->thread.pid);
                break;
            }
        }
    }
    ids_sort(&finder.authors);
    VEC_EACH (track, &profile->tracks) {
        VEC_EACH (tally, &track->tallies)
            add_tally(&finder, track, tally);
    }
    VEC_SORT(&finder.hotspots.spots, compare_shares);
    numbering_clear(&finder.stacks);
    VEC_FREE(&finder.own);
    VEC_FREE(&finder.authors);
    return finder.hotspots;
}

void hotspots_clear(struct hotspots *hotspots)
{
    tdestroy(hotspots->index, free_spot);
    VEC_FREE(&hotspots->spots);
    VEC_FREE(&hotspots->of_tallies);
}

char *hotspots_describe(const struct spot *spot, uint64_t rounds, size_t most)
{
    AUTO_FREE char *doings = doings_describe(&spot->doings, rounds, most);

    return spot->threads > 1 ? alloc_format("%zu threads: %s", spot->threads, doings)
                             : TAKE(doings);
}
