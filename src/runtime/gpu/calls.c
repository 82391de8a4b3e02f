/*
 * The driver spins while it waits, so a hang has the same stack, and takes as much CPU, as a
 * healthy loop of short calls. What differs is that the call never returns, and nothing above it
 * changes.
 */
#include "runtime/gpu/calls.h"

#include "base/hash.h"
#include "base/text.h"

#define MAX_WRAPPERS 4

/* In the C library: what moves or maps memory, which no spin does; and what a wait may call. */
#define WORK_FUNCTIONS                                                                             \
    "*ioctl|*mmap|*mmap64|*munmap|*madvise|*mem[cms][peo]*|*alloc*|*free|*read|*write"
#define WAIT_FUNCTIONS "*accept|*accept4|*recv|*connect|*poll|*sleep|*sched_yield"

/* A thread, and what is known of it. Its frames and the trace's steps go together. */
struct caller {
    const struct inspection *inspection;
    const struct vendor *vendor;
    struct thread *thread;
    const struct trace *trace;
    const struct frame *frames, *end;
    const struct frame *inner; /* the innermost that is not the system's */
    uint64_t counts;
};

static bool is_in(const struct frame *frame, const char *files)
{
    return text_matches(frame_module_name(frame), files);
}

static size_t index_of(const struct caller *caller, const struct frame *frame)
{
    return (size_t)(frame - caller->frames);
}

/* Of the frames before `end`; or NULL. */
static const struct frame *find_outermost(const struct caller *caller, const struct frame *end,
                                          const char *functions)
{
    while (end-- > caller->frames) {
        if (text_matches(end->function, functions))
            return end;
    }
    return NULL;
}

/* The first frame further out than `inner` that is neither in these files nor the system's. */
static const struct frame *leave(const struct caller *caller, const char *files)
{
    const struct frame *frame = caller->inner;

    while (frame < caller->end && (is_in(frame, files) || frame_is_system(frame)))
        frame++;
    return frame;
}

/* Where this frame and all its callers are. Unlike registers, that is known of a sleeper too. */
static uint64_t mark_places(const struct caller *caller, const struct frame *from)
{
    uint64_t mark = HASH_START;

    for (size_t i = index_of(caller, from); i < caller->trace->count; i++)
        mark = runtime_mark_step(mark, &caller->trace->steps[i]);
    return mark;
}

/* Makes the wait a call that returns to `outer`, which may be the stack's end. */
static void declare(const struct caller *caller, struct spin spin, const struct frame *outer)
{
    struct thread *thread = caller->thread;
    uint64_t interpreter = runtime_mark_interpreter(caller->inspection, thread);

    /* Such a sleeper cannot return without running, and does not wake but to do so. */
    bool is_parked = thread_is_asleep(thread) && thread->wait.deadline == DEADLINE_NONE;
    if (is_parked && !thread->sample.stale && thread->history.spin_mark)
        spin.mark = thread->history.spin_mark;
    else if (is_parked)
        spin.mark = hash_number(spin.mark, thread->sample.counters.runs);
    else
        spin.mark = hash_number(hash_number(spin.mark, caller->counts), interpreter);

    runtime_declare_spin(caller->inspection, thread, spin);
    if (outer < caller->end)
        thread->wait.return_address =
            runtime_return_address(caller->trace, index_of(caller, outer));

    /* A native loop may keep its count where no mark reaches. */
    bool is_vouched =
        is_parked || interpreter || caller->inspection->process->communicators.count > 0;
    thread->wait.transport = is_vouched ? TRANSPORT_VISIBLE : TRANSPORT_UNKNOWN;
}

/* memcpy has no name without debug files, as it is chosen when the program starts. */
static bool works_in_libc(const struct caller *caller)
{
    const struct frame *called = caller->inner - 1;

    return caller->inner > caller->frames && !thread_is_asleep(caller->thread) &&
           (text_matches(called->function, WORK_FUNCTIONS) ||
            (called == caller->frames && !called->function && is_in(called, "libc[.-]*")));
}

/* False if the thread is in no call of the driver that could wait. Its compiler is another file. */
static bool read_driver_call(const struct caller *caller)
{
    const struct vendor *vendor = caller->vendor;
    const struct frame *outer = leave(caller, vendor->driver);

    if (outer == caller->inner || outer == caller->end ||
        text_matches(outer[-1].function, vendor->queries))
        return false;
    if (works_in_libc(caller))
        return true;

    const struct frame *named = outer - 1;
    for (const struct frame *frame = outer; frame + 1 < caller->end && frame < outer + MAX_WRAPPERS;
         frame++)
        named = text_matches(frame->function, vendor->wrappers) ? frame : named;

    size_t index = index_of(caller, outer);
    declare(caller,
            (struct spin){
                WAIT_DEVICE, named->function ?: "the GPU's driver",
                hash_number(mark_places(caller, outer),
                            runtime_mark_variables(caller->inspection, caller->trace, index)),
                named + 1 },
            outer);

    /* Building a graph or pinning memory also leaves the GPU idle, and does not return for long. */
    if (text_matches(outer[-1].function, vendor->slow_calls))
        caller->thread->wait.reach = REACH_OUTSIDE;
    return true;
}

/* The frame of a call's present step, if that waits; or NULL. Setting up also computes for long. */
static const struct frame *find_waiting_step(const struct caller *caller, const struct frame *outer)
{
    const struct frame *exchange = find_outermost(caller, outer, caller->vendor->exchanges);

    if (exchange)
        return exchange;
    return thread_is_asleep(caller->thread) ||
                   text_matches(caller->inner->function, caller->vendor->loops) ||
                   (caller->inner > caller->frames &&
                    text_matches(caller->inner[-1].function, WAIT_FUNCTIONS))
               ? caller->inner
               : NULL;
}

static void declare_collective(const struct caller *caller, const char *call,
                               const struct frame *step, const struct frame *outer)
{
    declare(caller,
            (struct spin){ WAIT_COLLECTIVE, call, mark_places(caller, step + 1),
                           outer < caller->end ? outer : NULL },
            outer);
    wait_add_holder(&caller->thread->wait, (struct holder){ .kind = HOLDER_ANYONE });
}

/* False if the thread is in no call of the library of collectives. */
static bool read_library_call(const struct caller *caller)
{
    const struct vendor *vendor = caller->vendor;
    const struct frame *outer = leave(caller, vendor->library);

    if (outer == caller->inner) {
        const struct frame *entry = find_outermost(caller, caller->end, vendor->entries);

        if (!entry)
            return false;
        outer = entry + 1;
    }
    if (outer == caller->end && !find_outermost(caller, outer, vendor->helpers))
        return false;

    /* Each entry has a second name for profilers, which begins with a "p". */
    const struct frame *step = find_waiting_step(caller, outer);
    const char *call = outer < caller->end ? outer[-1].function : NULL;
    if (step)
        declare_collective(caller, call ? call + (*call == 'p') : "a collective's set-up", step,
                           outer);
    return true;
}

static void read_framework_call(const struct caller *caller)
{
    const struct vendor *vendor = caller->vendor;
    const struct frame *timed = find_outermost(caller, caller->end, vendor->timed_waits);
    const struct frame *wait = timed ?: find_outermost(caller, caller->end, vendor->endless_waits);

    if (!wait || wait + 1 == caller->end)
        return;
    declare(caller, (struct spin){ WAIT_DEVICE, NULL, mark_places(caller, wait + 1), wait + 1 },
            wait + 1);
    caller->thread->wait.may_time_out = timed;
}

void calls_read_wait(const struct inspection *inspection, const struct vendor *vendor,
                     uint64_t counts, struct thread *thread, const struct trace *trace)
{
    const struct stack *stack = thread->stack;
    const struct caller caller = {
        .inspection = inspection,
        .vendor = vendor,
        .thread = thread,
        .trace = trace,
        .frames = stack->frames,
        .end = stack->frames + stack->count,
        .inner = stack_find_outside_system(stack),
        .counts = counts,
    };

    /* A lock's owner, or MPI's peers, say more. */
    if (!caller.inner || thread->wait.kind == WAIT_MPI || thread->wait.kind == WAIT_FILESYSTEM ||
        wait_is_for_lock(&thread->wait))
        return;

    const struct frame *meeting = find_outermost(&caller, caller.end, vendor->rendezvous);
    if (meeting)
        declare_collective(&caller, "a collective's set-up", meeting, meeting + 1);
    else if (!read_driver_call(&caller) && !read_library_call(&caller))
        read_framework_call(&caller);
}
