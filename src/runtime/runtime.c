#include "runtime/runtime.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"

/* From the general to the particular: later ones correct earlier ones, and name the process. */
static const struct runtime *const runtimes[] = {
    &native_runtime, &shell_runtime, &mono_runtime, &jvm_runtime,    &cpython_runtime,
    &node_runtime,   &go_runtime,    &mpi_runtime,  &mpirun_runtime, &libraries_runtime,
};

static bool applies(const struct inspection *inspection, const struct runtime *const *runtime)
{
    return inspection->runtimes >> (runtime - runtimes) & 1;
}

void runtime_survey(struct inspection *inspection)
{
    const struct thread *live = process_thread(inspection->process, inspection->target->tid);
    bool is_32_bit = live && live->sample.is_32_bit;

    inspection->runtimes = 0;
    inspection->process->may_spin = false;
    ARRAY_EACH (runtime, runtimes) {
        if ((is_32_bit && *runtime != &native_runtime) || !(*runtime)->recognise(inspection))
            continue;
        inspection->runtimes |= 1U << (runtime - runtimes);
        if ((*runtime)->name)
            inspection->process->runtime =
                catalog_string(inspection->snapshot->catalog, (*runtime)->name);
        if ((*runtime)->survey)
            (*runtime)->survey(inspection);
    }
}

void runtime_inspect(const struct inspection *inspection, struct thread *thread,
                     const struct trace *trace)
{
    ARRAY_EACH (runtime, runtimes) {
        if (applies(inspection, runtime) && (*runtime)->inspect)
            (*runtime)->inspect(inspection, thread, trace);
    }
}

void runtime_translate(const struct inspection *inspection, struct thread *thread,
                       const struct trace *trace)
{
    inspection->process->untranslated = NULL;

    /* Each needs a frame for every step, which no longer holds once one has added frames. */
    ARRAY_EACH (runtime, runtimes) {
        if (applies(inspection, runtime) && (*runtime)->translate &&
            thread->stack->count == trace->count)
            (*runtime)->translate(inspection, thread, trace);
    }
}

void runtime_annotate(const struct inspection *inspection)
{
    inspection->process->phase = PHASE_RUNNING;
    inspection->process->exiting_thread = 0;
    inspection->process->relays = false;

    /* A thread that has no stack just now keeps the role that its last one gave it. */
    VEC_EACH (thread, &inspection->process->threads) {
        if (thread->stack)
            thread->role = ROLE_APPLICATION;
    }
    ARRAY_EACH (runtime, runtimes) {
        if (applies(inspection, runtime) && (*runtime)->annotate)
            (*runtime)->annotate(inspection);
    }
}

bool runtime_program_is(const struct inspection *inspection, const char *patterns)
{
    return text_matches(text_basename(inspection->target->program), patterns);
}

const struct frame *runtime_root_frame(const struct stack *stack)
{
    for (size_t i = stack && stack->complete ? stack->count : 0; i-- > 0;) {
        if (!frame_is_system(&stack->frames[i]))
            return &stack->frames[i];
    }
    return NULL;
}

bool runtime_stays_within(const struct stack *stack, const char *files)
{
    for (size_t i = 0; stack && i < stack->count; i++) {
        if (!frame_is_system(&stack->frames[i]) &&
            !text_matches(frame_module_name(&stack->frames[i]), files))
            return false;
    }
    return stack_find_outside_system(stack);
}

bool runtime_is_called_from(const struct stack *stack, const char *functions)
{
    enum {
        NEAR = 3
    };
    const struct frame *inner = stack_find_outside_system(stack);
    const struct frame *found = stack_find_function(stack, functions);
    size_t calls = 0;

    for (const struct frame *frame = inner; inner && found && frame < found; frame++)
        calls += !frame->inlined;
    return inner && found && calls < NEAR;
}

void runtime_name_compiled(const struct inspection *inspection, struct thread *thread,
                           const struct trace *trace, runtime_name_reader *read_name,
                           const char *precompiled)
{
    struct catalog *catalog = inspection->snapshot->catalog;
    struct frame frames[STACK_MAX_FRAMES];
    struct stack named = *thread->stack;

    for (size_t i = 0; i < named.count; i++) {
        const struct site *site = trace->steps[i].site;
        const char *name = NULL;

        frames[i] = named.frames[i];
        if (frames[i].kind == FRAME_MANAGED && !frames[i].function)
            name = perfmap_name(inspection->code, site->pc - site->is_return);
        else if (precompiled && text_matches(frame_module_name(&frames[i]), precompiled))
            frames[i].kind = FRAME_MANAGED;
        if (name) {
            AUTO_FREE char *copy = alloc_string(name);
            read_name(copy, &frames[i], catalog);
        }
    }
    named.frames = frames;
    thread->stack = catalog_stack(catalog, &named);
}

void runtime_set_exiting(struct process *process, enum process_phase phase, const struct thread *by)
{
    process->phase = phase;
    process->exiting_thread = by->tid;
}

/*
 * Whether a managed thread is inside the library, and so may be waiting for the library's thread.
 */
static bool is_called_into(const struct process *process, const struct module *library,
                           bool (*is_managed)(const struct stack *stack))
{
    VEC_EACH (thread, &process->threads) {
        const struct frame *inner = stack_find_outside_system(thread->stack);

        if (inner && inner->module == library && is_managed(thread->stack))
            return true;
    }
    return false;
}

void runtime_mark_bystanders(struct process *process, bool (*is_managed)(const struct stack *stack))
{
    VEC_EACH (thread, &process->threads) {
        const struct frame *root = runtime_root_frame(thread->stack);

        if (root && thread->role == ROLE_APPLICATION && thread->tid != process->pid &&
            thread->tid != process->exiting_thread && !is_managed(thread->stack) &&
            !is_called_into(process, root->module, is_managed))
            thread->role = ROLE_BYSTANDER;
    }
}

void runtime_declare_spin(const struct inspection *inspection, struct thread *thread,
                          struct spin spin)
{
    struct wait wait = {
        .kind = spin.kind,
        .deadline = DEADLINE_RETRY,
        .reach = REACH_JOB,
        .call = spin.call ? alloc_string(spin.call) : NULL,
        .call_site = spin.caller ? spin.caller->offset : 0,
    };

    wait_add_holder(&wait,
                    (struct holder){ .kind = HOLDER_SHARER, .id = inspection->process->pid });
    wait_clear(&thread->wait);
    thread->wait = wait;
    thread->sample.spin_mark = spin.mark ?: 1;
}

uint64_t runtime_mark_step(uint64_t mark, const struct step *step)
{
    return hash_number(hash_number(mark, step->site->pc), step->registers.value[ARCH_SP]);
}

bool runtime_await_children(const struct inspection *inspection, struct wait *wait)
{
    struct wait children = { .kind = WAIT_CHILD };

    VEC_EACH (child, &inspection->snapshot->processes) {
        if (child->ppid == inspection->process->pid && child->sample.live_tid)
            wait_add_holder(&children, (struct holder){ .kind = HOLDER_PROCESS, .id = child->pid });
    }
    if (children.holders.count == 0)
        return false;
    children.call = TAKE(wait->call);
    wait_clear(wait);
    *wait = children;
    return true;
}
