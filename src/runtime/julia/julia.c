/*
 * Julia. A blocked task has no thread, and its timers and descriptors show as one thread's epoll
 * call. rules/julia.rules tells the runtime's other threads.
 */
#include "base/text.h"
#include "runtime/julia/jlframes.h"
#include "runtime/julia/jlwaits.h"
#include "runtime/reader.h"
#include "sample/capture.h"

#define KNOWN_LIBRARIES "libjulia-internal.so.1.12*"
#define INSTALLED_FILES "*/bin/julia|*/libjulia*|*/lib/julia/*|*/artifacts/*|*/compiled/v1.*"

struct julia {
    uint64_t states, count, loop; /* addresses of variables; 0 if its version is not known */
    struct jlcode code;
    struct jltasks tasks;
    struct trace trace;
};

static bool open_julia(const struct inspection *inspection)
{
    struct julia *julia = inspection->state;

    if (ARCH_IS_X86_64) {
        julia->count = reader_symbol(inspection, KNOWN_LIBRARIES, "jl_all_tls_states_size");
        julia->loop = reader_symbol(inspection, KNOWN_LIBRARIES, "jl_io_loop");
    }
    if (julia->count && julia->loop)
        julia->states = reader_symbol(inspection, KNOWN_LIBRARIES, "jl_all_tls_states");
    jlcode_init(&julia->code, inspection->code);
    if (julia->states)
        inspection->code->compiler = (struct compiler){ &julia->code, .read_rule = jlcode_rule };
    else
        reader_give_up(inspection, "its Julia is not 1.12 on x86-64, or has been stripped");
    return true;
}

static void close_julia(void *state)
{
    struct julia *julia = state;

    jlcode_clear(&julia->code);
    jltasks_clear(&julia->tasks);
}

static void add_frames(const struct inspection *inspection, struct thread *thread,
                       const struct trace *trace)
{
    struct julia *julia = inspection->state;

    if (!julia->states)
        return;
    if (julia->tasks.threads.count == 0)
        jltasks_read(&julia->tasks, inspection, julia->states, julia->count);

    uint64_t roots = jltasks_roots_on(&julia->tasks, inspection->target->memory, thread);
    thread->stack = jlframes_of_thread(inspection->snapshot->catalog,
                                       jlframes_of_trace(&julia->code, trace, roots));
}

static bool owns(const struct inspection *inspection, const struct module *module)
{
    (void)inspection;
    return text_matches(module->path, INSTALLED_FILES);
}

static const struct stack *stack_of(const struct inspection *inspection, const struct jltask *task)
{
    struct julia *julia = inspection->state;
    const struct thread *thread = task->host ? task->host->thread : NULL;
    struct position position;

    if (thread && !task->host->is_idle)
        return thread->sample.detail >= DETAIL_FRAMES ? thread->stack : NULL;
    if (thread && thread_is_asleep(thread))
        unwind_trace(inspection->code, capture_position(&thread->sample.call), &julia->trace);
    else if (!thread && jltask_position(&julia->tasks, task, inspection->target->memory, &position))
        unwind_trace_from(inspection->code, position, &julia->trace);
    else
        return NULL;
    return jlframes_of_task(inspection->snapshot->catalog,
                            jlframes_of_trace(&julia->code, &julia->trace, task->roots));
}

/* Nothing is left out of account if they are unknown: the poller's wait has all that they await. */
static bool read_tasks(const struct inspection *inspection)
{
    struct julia *julia = inspection->state;
    struct memory *memory = inspection->target->memory;
    task_vec *tasks = &inspection->process->tasks;

    if (!julia->states)
        return true;

    bool is_whole = jltasks_read(&julia->tasks, inspection, julia->states, julia->count);
    VEC_EACH (found, &julia->tasks.list) {
        bool runs = found->host && !found->host->is_idle;
        struct task *task =
            VEC_PUSH(tasks, (struct task){
                                .id = found->address,
                                .is_main = found->is_main,
                                .thread = runs ? found->host->thread->tid : 0,
                                .wait_mark = runs ? 0 : jltask_mark(found, memory),
                                .stack = inspection->is_shown ? stack_of(inspection, found) : NULL,
                            });
        snprintf(task->name, sizeof task->name, found->is_main ? "main task" : "task %zu",
                 tasks->count);
    }
    return jlwaits_read(inspection, &julia->tasks, memory_u64(memory, julia->loop)) && is_whole;
}

static void classify(const struct inspection *inspection)
{
    const struct julia *julia = inspection->state;

    VEC_EACH (host, &julia->tasks.threads)
        host->thread->role = host->is_idle && host->thread->wait.kind != WAIT_POLL
                                 ? ROLE_DELEGATE
                                 : ROLE_APPLICATION;
}

const struct runtime julia_runtime = {
    .name = "julia",
    .libraries = JULIA_LIBRARIES,
    .functions = "jl_*|ijl_*",
    .reserved_signals = USER_SIGNALS, /* one asks for a profile, and one suspends a thread */
    .state_size = sizeof(struct julia),
    .open = open_julia,
    .frames = add_frames,
    .owns = owns,
    .tasks = read_tasks,
    .classify = classify,
    .close = close_julia,
};
