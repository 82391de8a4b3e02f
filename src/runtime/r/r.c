/* R. Its interpreter runs on one thread, and it has no others of its own. */
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"
#include "runtime/r/base.h"
#include "runtime/r/calls.h"
#include "runtime/r/sexp.h"
#include "runtime/reader.h"

static uint64_t sp_at(const struct trace *trace, size_t step)
{
    return trace->steps[step].registers.value[ARCH_SP];
}

static bool is_on_stack(const struct inspection *inspection, const struct trace *trace,
                        uint64_t address)
{
    const struct mapping *stack = maps_at(&inspection->target->maps, sp_at(trace, 0));

    return stack && stack == maps_at(&inspection->target->maps, address);
}

/* The contexts of calls within compiled code are not on the C stack, but the outermost one is. */
static bool is_interpreter_thread(const struct inspection *inspection, const struct trace *trace,
                                  const struct r_calls *calls)
{
    for (size_t i = 0; i < calls->count; i++) {
        if (is_on_stack(inspection, trace, calls->items[i].context))
            return true;
    }
    return false;
}

/* Whether a call was made further out than the native frame at `step`. */
static bool is_outside(const struct inspection *inspection, const struct trace *trace, size_t step,
                       const struct r_calls *calls, size_t call)
{
    while (call < calls->count && !is_on_stack(inspection, trace, calls->items[call].context))
        call++;
    return call < calls->count && step + 1 < trace->count &&
           calls->items[call].context >= sp_at(trace, step + 1);
}

/* R's calls take the place of the evaluator's frames. Those of packages' C code stay among them. */
static void add_frames(const struct inspection *inspection, struct thread *thread,
                       const struct trace *trace)
{
    const struct stack *native = thread->stack;
    struct r_calls calls = { 0 };

    if (!stack_find_module(native, R_FILES))
        return;
    if (!r_calls_read(inspection, &calls)) {
        reader_give_up(inspection, "its list of R calls is not laid out as expected");
        return;
    }
    if (!is_interpreter_thread(inspection, trace, &calls))
        return;

    bool has_moved = !reader_is_still(inspection->target, thread);
    struct frame frames[STACK_MAX_FRAMES + R_MAX_CALLS];
    size_t count = 0, next = 0;
    bool in_evaluator = false;

    for (size_t step = 0; step < native->count; step++) {
        const struct frame *frame = &native->frames[step];

        while (next < calls.count && !is_outside(inspection, trace, step, &calls, next)) {
            frames[count] = calls.items[next++].frame;
            frames[count++].guessed = has_moved;
        }
        in_evaluator |= next > 0 || text_matches(frame->function, "Rf_eval");
        if (!in_evaluator || !text_matches(frame_module_name(frame), R_FILES))
            frames[count++] = *frame;
    }

    struct stack whole = *native;
    whole.truncated |= calls.truncated;
    whole.complete &= !calls.truncated;
    thread->stack = reader_splice(inspection, &whole, 0, native->count, frames, count);
}

static enum pin pin(const struct inspection *inspection, const struct thread *thread)
{
    struct r_calls calls = { 0 };

    return thread->tid == inspection->process->pid && r_calls_read(inspection, &calls)
               ? PIN_FRAMES
               : PIN_NOTHING;
}

/* The source is a package's shared library, which is in libs/ beside its DESCRIPTION. */
static char *read_version(const struct inspection *inspection, const char *source)
{
    const struct mapping *library = maps_find_code(&inspection->target->maps, source);
    char text[1024];

    if (!library || inspection->code->library->closed)
        return NULL;

    AUTO_FREE char *path = alloc_format(
        "%.*s../DESCRIPTION", (int)(text_basename(library->path) - library->path), library->path);
    AUTO_CLOSE int fd = target_open_file(inspection->target, path);
    ssize_t size = fd < 0 ? -1 : pread(fd, text, sizeof text - 1, 0);

    text[size < 0 ? 0 : size] = '\0';

    const char *version = proc_field(text, "Version:");
    return version ? alloc_format("%.*s", (int)strcspn(version, "\n"), version) : NULL;
}

static char *read_class(const struct inspection *inspection, const char *function, const char *name)
{
    struct memory *memory = inspection->target->memory;
    struct r_calls calls = { 0 };
    size_t count = r_calls_read(inspection, &calls) ? calls.count : 0;

    for (const struct r_call *call = calls.items; call < calls.items + count; call++) {
        if (strcmp(call->frame.function, function) == 0)
            return sexp_text(
                memory,
                sexp_attribute(memory, sexp_variable(memory, call->environment, name), "class"));
    }
    return NULL;
}

/*
 * The name is uses:FUNCTION, for one of base that sets what cannot be read; FILE.so:Version; or
 * FUNCTION:VARIABLE.
 */
static char *read_variable(const struct inspection *inspection, const struct thread *thread,
                           const char *name)
{
    AUTO_FREE char *root = alloc_format("%.*s", (int)strcspn(name, ":"), name);

    (void)thread;
    if (text_starts_with(name, "uses:"))
        return alloc_format("%d", r_base_may_have_used(inspection, name + strlen("uses:")));
    if (text_ends_with(name, ":Version"))
        return read_version(inspection, root);
    return strchr(name, ':') ? read_class(inspection, root, strchr(name, ':') + 1) : NULL;
}

static const struct stack *list_calls(const struct inspection *inspection,
                                      const struct thread *thread)
{
    struct r_calls calls = { 0 };
    struct frame frames[R_MAX_CALLS];
    bool may_poll = thread->wait.kind == WAIT_POLL || thread->wait.kind == WAIT_SLEEP ||
                    !thread_is_asleep(thread);

    if (thread->tid != inspection->process->pid || !may_poll || !r_calls_read(inspection, &calls))
        return NULL;
    for (size_t i = 0; i < calls.count; i++)
        frames[i] = calls.items[i].frame;
    return runtime_keep_calls(inspection, frames, calls.count, NULL);
}

const struct runtime r_runtime = {
    .name = "r",
    .libraries = R_FILES,
    .functions = "Rf_*",
    .reserved_signals = USER_SIGNALS, /* they save the workspace and quit */
    .frames = add_frames,
    .pin = pin,
    .calls = list_calls,
    .variable = read_variable,
};
