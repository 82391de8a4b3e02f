#include "runtime/jvm/frames.h"

#include <unistd.h>

#include "base/alloc.h"
#include "model/own_code.h"
#include "runtime/jvm/compiled.h"
#include "runtime/jvm/variables.h"
#include "runtime/jvm/walk.h"

struct builder {
    const struct inspection *inspection;
    struct vm *vm;
    struct walk walk;
    struct trace resumed;
    struct frame frames[STACK_MAX_FRAMES];
    struct stack stack;
};

static void add_frame(struct builder *builder, struct frame frame)
{
    if (builder->stack.count < STACK_MAX_FRAMES)
        builder->frames[builder->stack.count++] = frame;
    else
        builder->stack.truncated = true;
}

/* How many steps come before Java's code, whose frames begin at `sp` if that is not 0. */
static size_t count_native(const struct vm *vm, const struct trace *trace, uint64_t sp)
{
    size_t count = 0;

    for (const struct step *step = trace->steps; count < trace->count; step++, count++) {
        if ((sp && step->registers.value[ARCH_SP] >= sp) ||
            (step->site->rule.kind == RULE_NONE && compiled_blob(vm, step->site->pc)))
            break;
    }
    return count;
}

/* The native code that called Java. Its frame pointer is known, so it needs no guesses. */
static void add_native_callers(struct builder *builder, struct position from, bool guessed)
{
    struct code *code = builder->inspection->code;
    struct trace *trace = &builder->resumed;

    unwind_trace_from(code, from, trace);

    size_t count = count_native(builder->vm, trace, 0);
    for (size_t i = 0; i < count; i++) {
        struct frame frame = code_frame(code, trace->steps[i].site);

        frame.guessed = guessed || trace->steps[i].guessed;
        add_frame(builder, frame);
    }
    builder->stack.complete = trace->complete && count == trace->count;
}

/* Past the cache, which may be from before the thread moved. */
static bool is_still_at(const struct target *target, const struct vm *vm, uint64_t thread,
                        uint64_t sp)
{
    uint64_t now, address = thread + vm->value[VM_THREAD_ANCHOR] + vm->value[VM_ANCHOR_SP];

    return pread(target->memory_fd, &now, sizeof now, (off_t)address) == sizeof now && now == sp;
}

/* A thread that runs Java code has no anchor, and its stack changes while it is read. */
static void walk_running(struct builder *builder, const struct step *step)
{
    const uint64_t *value = step->registers.value;
    struct walk *walk = &builder->walk;
    size_t innermost = 0;

    /* Compilers record no place for a call that needs no anchor, such as System.nanoTime(). */
    walk_from(builder->vm, (struct position){ value[ARCH_PC], value[ARCH_SP], value[ARCH_FP] },
              true, walk);
    while (innermost < walk->count && walk->calls[innermost].inlined)
        innermost++;
    if (!walk->complete && innermost < walk->count)
        walk->count = innermost + 1;
}

void frames_add_java(const struct inspection *inspection, struct vm *vm,
                     const struct java_thread *java, const struct trace *trace)
{
    struct thread *thread = java->thread;
    struct position anchor = walk_anchor(vm, java->address);
    size_t native = count_native(vm, trace, 0);
    bool is_in_java = native == 0 || anchor.sp == 0;

    if (is_in_java && native == trace->count)
        return;

    AUTO_FREE struct builder *builder = alloc_resize(NULL, 1, sizeof *builder);
    const struct walk *walk = &builder->walk;
    builder->inspection = inspection;
    builder->vm = vm;
    builder->stack = (struct stack){ .frames = builder->frames };

    /* The anchor of a thread that runs is of another instant than its registers. */
    builder->walk.complete = false;
    if (is_in_java || (!thread_is_asleep(thread) && native < trace->count))
        walk_running(builder, &trace->steps[native]);
    is_in_java |= walk->complete;
    if (!is_in_java)
        walk_from(vm, anchor, false, &builder->walk);
    if (walk->count == 0)
        return;

    bool guessed = is_in_java || !thread_is_asleep(thread) ||
                   !is_still_at(inspection->target, vm, java->address, anchor.sp);
    for (size_t i = 0, count = is_in_java ? native : count_native(vm, trace, anchor.sp); i < count;
         i++)
        add_frame(builder, thread->stack->frames[i]);
    for (const struct java_call *call = walk->calls; call < walk->calls + walk->count; call++) {
        if (!call->method) {
            add_native_callers(builder, call->native, guessed);
            continue;
        }

        struct frame frame = method_frame(vm, call->method, call->index);
        frame.inlined = call->inlined;
        frame.guessed = guessed;
        if (inspection->wants_locals && !guessed && frame_is_own(&frame))
            frame.locals = variables_list_java(vm, call);
        add_frame(builder, frame);
    }
    builder->stack.truncated |= walk->count == STACK_MAX_FRAMES && !walk->complete;
    builder->stack.complete &= walk->complete && !builder->stack.truncated;
    thread->stack = catalog_stack(vm->catalog, &builder->stack);
}
