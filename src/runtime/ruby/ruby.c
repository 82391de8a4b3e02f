/* Ruby (CRuby). It catches most signals just to raise an exception, whether or not they are
 * trapped. */
#include <fcntl.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"
#include "runtime/reader.h"
#include "runtime/ruby/rbcallbacks.h"
#include "runtime/ruby/rbframes.h"
#include "runtime/ruby/rbtraps.h"
#include "runtime/ruby/rbwaits.h"

#define RUNTIME_FILES RUBY_PROGRAMS "|" RUBY_LIBRARIES
#define EVALUATORS "vm_call_cfunc*|vm_call0_*|vm_exec*|rb_vm_exec"

#define RAISED_SIGNALS (SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGALRM) | USER_SIGNALS | END_REQUESTS)
#define WAKE_SIGNAL SIGVTALRM /* it interrupts a thread's system call, and cannot be trapped */

static bool open_ruby(const struct inspection *inspection)
{
    struct ruby *ruby = inspection->state;

    ruby_load(ruby, inspection);
    if (!ruby->layout)
        reader_give_up(inspection, "its Ruby is not one of 2.6 to 4.0, or exports no symbols");
    return true;
}

static void add_frames(const struct inspection *inspection, struct thread *thread,
                       const struct trace *trace)
{
    struct ruby *ruby = inspection->state;
    struct rbcontext context;
    struct rbcalls calls;

    if (trace->count == 0 ||
        !rbcontext_find(&context, ruby, trace->steps[0].registers.value[ARCH_SP]))
        return;

    bool is_read = rbframes_read(&calls, ruby, &context);
    bool is_still = reader_is_still(inspection->target, thread);
    if (!is_read) {
        /* By the time of exit() it has freed them. */
        if (is_still && !stack_find_function(thread->stack, "exit"))
            reader_give_up(inspection, "Ruby's calls are not laid out as expected");
        return;
    }
    for (size_t i = 0; i < calls.count; i++)
        calls.frames[i].guessed = !is_still;

    const struct frame *evaluator = stack_find_function(thread->stack, EVALUATORS);
    size_t at = evaluator ? (size_t)(evaluator - thread->stack->frames) : thread->stack->count;
    struct stack merged =
        *reader_splice(inspection, thread->stack, at, at, calls.frames, calls.count);

    merged.truncated |= calls.truncated;
    thread->stack = catalog_stack(inspection->snapshot->catalog, &merged);
}

/* It goes by where the thread's stack was when it was last read. */
static enum pin pin(const struct inspection *inspection, const struct thread *thread)
{
    struct ruby *ruby = inspection->state;
    struct rbcontext context;
    struct rbcalls calls;

    return rbcontext_find(&context, ruby, thread->sample.call.sp) &&
                   rbframes_read(&calls, ruby, &context)
               ? PIN_FRAMES
               : PIN_NOTHING;
}

static bool owns(const struct inspection *inspection, const struct module *module)
{
    (void)inspection;
    return text_matches(module->path, RUBY_FOLDERS);
}

/* Until 3.2 Ruby keeps a POSIX timer, with which it repeats the signal until the thread wakes. */
static bool has_other_timer(const struct target *target)
{
    AUTO_FREE char *timers = proc_slurp(AT_FDCWD, NULL, "/proc/%d/timers", target->tid);

    for (const char *at = timers; at && (at = proc_field(at, "signal:"));) {
        if (strtol(at, NULL, 10) != WAKE_SIGNAL)
            return true;
    }
    return !timers;
}

/* Since 3.3. Where Ruby's threads share native ones, it keeps their sleeps and descriptors too. */
static bool is_timer_thread(const struct thread *thread)
{
    const struct frame *root = stack_find_root(thread->stack);

    return root && root == stack_find_outside_system(thread->stack) &&
           text_matches(frame_module_name(root), RUNTIME_FILES) && thread->wait.kind == WAIT_POLL;
}

static bool runs_ruby(const struct stack *stack)
{
    return stack_find_module(stack, RUNTIME_FILES);
}

/* While the script waits for a thread of its own, an extension's idle threads are not the cause. */
static void excuse_idle_threads(struct process *process)
{
    const struct thread *main_thread = process_thread(process, process->pid);

    if (!main_thread || !main_thread->wait.is_managed)
        return;
    runtime_mark_bystanders(process, runs_ruby);
    VEC_EACH (thread, &process->threads) {
        if (thread->role == ROLE_BYSTANDER && (thread->history.period || thread->sample.ran))
            thread->role = ROLE_APPLICATION;
    }
}

static void classify(const struct inspection *inspection)
{
    struct process *process = inspection->process;

    /* The VM is gone by the time of exit(), and its traps with it. */
    process->reserved_signals |=
        RAISED_SIGNALS & ~(process->phase == PHASE_EXITING ? 0 : rbtraps_read(inspection));
    process->has_timer = process->has_timer && has_other_timer(inspection->target);
    VEC_EACH (thread, &process->threads) {
        if (is_timer_thread(thread))
            thread->role = ROLE_DELEGATE;
    }
    rbwaits_classify(inspection);
    excuse_idle_threads(process);
    callback_find(inspection, &ruby_callbacks);
}

const struct runtime ruby_runtime = {
    .name = "ruby",
    .programs = RUBY_PROGRAMS,
    .libraries = RUBY_LIBRARIES,
    .functions = "rb_*|ruby_*",
    .reserved_signals = SIGNAL_BIT(WAKE_SIGNAL),
    .state_size = sizeof(struct ruby),
    .open = open_ruby,
    .frames = add_frames,
    .pin = pin,
    .owns = owns,
    .classify = classify,
};
