#include "runtime/cpython/frames.h"

#include "base/text.h"
#include "runtime/cpython/pycode.h"
#include "runtime/cpython/pythreads.h"
#include "runtime/reader.h"

#define MAX_CALLS (STACK_MAX_FRAMES / 2) /* the rest is for the native frames */
#define FIRST_OWNER_IN_C 3 /* of enum _frameowner; a frame that has such an owner is a marker */

struct call_list {
    struct python_call {
        struct frame frame;
        uint64_t anchor; /* an address in the C frame that evaluates it, or 0 */
    } items[MAX_CALLS];
    size_t count;
    bool truncated;
};

/*
 * Until 3.10 each call has an evaluation of its own. Since then one evaluation runs many, the first
 * of which is flagged (3.11) or is preceded by a marker that lies on the C stack (3.12).
 */
static void read_calls(const struct pylayout *layout, uint64_t state, struct call_list *calls)
{
    struct pyframes frames;
    uint64_t cframe =
        layout->offsets[PY_THREAD_CFRAME] ? pylayout_follow(layout, state, PY_THREAD_CFRAME) : 0;
    size_t anchored = 0;

    pythreads_list_frames(layout, state, PYTHREADS_MAX_FRAMES, &frames);
    for (size_t i = 0; i < frames.count; i++) {
        uint64_t frame = frames.items[i];
        uint8_t entry =
            layout->minor >= 11 ? (uint8_t)pylayout_follow(layout, frame, PY_FRAME_ENTRY) : 1;
        bool is_marker = layout->minor >= 12 && entry >= FIRST_OWNER_IN_C;
        struct frame call;

        if (!is_marker && pycode_describe(layout, frame, &call)) {
            calls->truncated |= calls->count == MAX_CALLS;
            if (!calls->truncated)
                calls->items[calls->count++] = (struct python_call){ call, cframe };
        }
        if (is_marker) {
            while (anchored < calls->count)
                calls->items[anchored++].anchor = frame;
        } else if (layout->minor < 12 && entry) {
            cframe = pylayout_follow(layout, cframe, PY_CFRAME_PREVIOUS);
        }
    }
    calls->truncated |= frames.truncated;
}

bool python_touch(const struct pylayout *layout, uint64_t state)
{
    struct call_list calls;

    calls.count = 0;
    calls.truncated = false;
    if (state)
        read_calls(layout, state, &calls);
    return calls.count > 0;
}

static bool is_evaluator(const struct frame *frame)
{
    return text_matches(frame->function, PYTHON_EVALUATORS);
}

/* Addresses are more reliable than names: the evaluator's cold parts have no name in a stripped
 * file. */
static bool evaluates(const struct trace *trace, size_t step, uint64_t anchor)
{
    return step + 1 < trace->count && anchor >= trace->steps[step].registers.value[ARCH_SP] &&
           anchor < trace->steps[step + 1].registers.value[ARCH_SP];
}

/*
 * The index of the native frame that evaluates a call, given that of the call inside it. Failing
 * an address that is the next evaluator; and failing that, the calls stay together.
 */
static size_t find_evaluator(const struct stack *native, const struct trace *trace,
                             const struct python_call *call, bool is_first, size_t inner)
{
    for (size_t i = inner; i < native->count; i++) {
        if (evaluates(trace, i, call->anchor))
            return i;
    }
    if (!is_first && call->anchor == call[-1].anchor && call->anchor)
        return inner;
    for (size_t i = inner + !is_first; i < native->count; i++) {
        if (is_evaluator(&native->frames[i]))
            return i;
    }
    return is_first ? native->count : inner;
}

static void append(struct stack *stack, struct frame *frames, struct frame frame)
{
    if (stack->count < STACK_MAX_FRAMES) {
        frames[stack->count++] = frame;
    } else {
        stack->complete = false;
        stack->truncated = true;
    }
}

const struct stack *python_merge(const struct pylayout *layout, const struct thread *thread,
                                 uint64_t state, const struct trace *trace)
{
    const struct stack *native = thread->stack;
    struct call_list calls = { 0 };

    if (!state)
        return native;
    read_calls(layout, state, &calls);

    /* A thread that has run on since it was unwound may be in other calls by now. */
    bool has_moved = !reader_is_still(layout->target, thread);
    struct frame frames[STACK_MAX_FRAMES];
    struct stack merged = { frames, 0, native->complete, native->truncated || calls.truncated };
    size_t next = 0;

    for (size_t i = 0; i < calls.count; i++) {
        size_t evaluator = find_evaluator(native, trace, &calls.items[i], i == 0, next);

        while (next < evaluator)
            append(&merged, frames, native->frames[next++]);
        calls.items[i].frame.guessed = has_moved;
        append(&merged, frames, calls.items[i].frame);
    }
    while (next < native->count)
        append(&merged, frames, native->frames[next++]);
    return catalog_stack(layout->catalog, &merged);
}
