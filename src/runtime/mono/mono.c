/*
 * Mono exits in this order: it waits for foreground threads; runs ProcessExit handlers; sets its
 * `shutting_down` flag; aborts background threads and waits for them; and waits for the Finalizer.
 * Only the last step has a timeout, of 40 s (2 s in old versions).
 *
 * Distributions strip the binary, so only exported names are used.
 */
#include <linux/futex.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "runtime/mono/frames.h"
#include "runtime/mono/object.h"
#include "runtime/mono/owners.h"
#include "runtime/mono/signals.h"
#include "runtime/mono/streams.h"
#include "runtime/mono/timers.h"
#include "runtime/reader.h"
#include "stack/foresee.h"

#define RUNTIME_FILES "mono|mono-sgen*|mono-boehm|libmono*-2.0.so*|libmono.so*"
#define PRECOMPILED_FILES "*.dll.so|*.exe.so"
#define CLEANUP "mono_runtime_cleanup|mono_domain_finalize"
#define SELECTOR_NAME "Thread Pool I/O Selector"
#define MAX_SOCKETS 16384

#define EXIT_CALL "Environment.Exit"
#define EVENT_CALL "*:runtime_invoke_void*_object_object"

struct mono {
    struct inspection inspection; /* the one that `open` is given does not last */
    struct mono_vm vm;            /* it has no domains or threads if it cannot be read */
    struct mono_frames frames;
};

/* mkbundle links the runtime into a program of any name. */
static const struct mapping *find_runtime(const struct inspection *inspection)
{
    const struct maps *maps = &inspection->target->maps;
    const struct mapping *runtime = maps_find_code(maps, RUNTIME_FILES);

    VEC_EACH (thread, &inspection->process->threads) {
        if (!runtime && strcmp(thread->name, "SGen worker") == 0)
            runtime = maps_find_code(maps, "*");
    }
    return runtime;
}

/*
 * Many programs hang in a Job:Main, so the names in the program's own assembly must tell one job's
 * hang from another's. Unlike the file as a whole, they are the same after a rebuild.
 */
static uint64_t hash_assembly(struct memory *memory, const struct mapping *assembly)
{
    enum {
        MAX_SIZE = 8 << 20
    };
    size_t size = MIN(assembly->end - assembly->start, MAX_SIZE);
    AUTO_FREE char *file = memory_copy(memory, assembly->start, size);
    struct {
        uint32_t offset, size;
    } names;

    const char *root = file ? memmem(file, size, "BSJB", 4) : NULL;
    size_t left = root ? size - (size_t)(root - file) : 0;
    const char *heading = root ? memmem(root, left, "#Strings", sizeof "#Strings") : NULL;
    if (!heading || heading < root + sizeof names)
        return 0;
    memcpy(&names, heading - sizeof names, sizeof names);
    return names.offset < left
               ? hash_bytes(HASH_START, root + names.offset, MIN(names.size, left - names.offset))
               : 0;
}

static bool open_mono(const struct inspection *inspection)
{
    const struct mapping *runtime = find_runtime(inspection);

    if (!runtime)
        return false;

    struct memory *memory = inspection->target->memory;
    uint64_t getter = code_find_symbol(inspection->code, runtime, "mono_runtime_is_shutting_down");
    uint64_t flag = getter ? arch_getter_variable(memory, getter) : 0;

    inspection->process->may_spin = flag && memory_u32(memory, flag) == 1;
    VEC_EACH (mapping, &inspection->target->maps.mappings) {
        if (!inspection->process->program_mark && mapping->offset == 0 &&
            text_ends_with(mapping->path, ".exe"))
            inspection->process->program_mark = hash_assembly(memory, mapping);
    }

    struct mono *mono = inspection->state;
    mono->inspection = *inspection;

    const char *fault = mono_vm_open(&mono->vm, &mono->inspection, runtime);
    if (fault)
        reader_give_up(inspection, "%s", fault);
    mono_frames_open(&mono->frames, &mono->vm);
    return true;
}

static void close_mono(void *state)
{
    struct mono *mono = state;

    mono_frames_clear(&mono->frames);
    mono_vm_clear(&mono->vm);
}

static bool is_managed(const struct stack *stack)
{
    return stack_find_kind(stack, FRAME_MANAGED) || stack_find_module(stack, PRECOMPILED_FILES);
}

static bool is_in_runtime(const struct inspection *inspection, const struct frame *frame)
{
    return frame && frame->module &&
           strcmp(frame->module->path, find_runtime(inspection)->path) == 0;
}

/* The thread's own code: what lies under the handlers of the runtime's signals. */
static size_t first_own_step(const struct trace *trace)
{
    size_t first = 0;

    for (size_t i = 0; i < trace->count && !trace->steps[i].guessed; i++) {
        if (trace->steps[i].site->is_signal_return)
            first = i + 1;
    }
    return first;
}

/* Whether the thread sleeps on a futex with no timeout, or did until a signal came. */
static bool is_in_endless_futex(const struct inspection *inspection, const struct thread *thread,
                                const struct step *own, bool interrupted)
{
    struct memory *memory = inspection->target->memory;
    struct call call = thread->sample.call;

    if (interrupted || call.number != SYS_futex) {
        if (!arch_call_arguments(memory, &own->registers, call.args))
            return false;
    }

    uint64_t command = call.args[1] & (uint64_t)FUTEX_CMD_MASK;
    return (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) && call.args[3] == 0 &&
           call.args[0] != 0 && memory_u32(memory, call.args[0]) == (uint32_t)call.args[2];
}

/*
 * Environment.Exit suspends the other threads, again and again until each is outside native code.
 * If one never is, both use CPU for ever: the one in the runtime, the other in signal handlers.
 */
static void read_exit_spin(const struct inspection *inspection, struct thread *thread,
                           const struct trace *trace)
{
    const struct stack *stack = thread->stack;
    const struct frame *managed = stack_find_kind(stack, FRAME_MANAGED);
    size_t own = first_own_step(trace), caller = own;

    while (caller < stack->count && frame_is_system(&stack->frames[caller]))
        caller++;
    if (!inspection->process->may_spin || !managed || caller == stack->count ||
        !(thread->sample.ran || thread->history.spin_mark))
        return;

    if (!is_in_runtime(inspection, &stack->frames[caller])) {
        /* A sample may catch it between two tries, but not outside the function that tries. */
        uint64_t mark = runtime_mark_step(HASH_START, &trace->steps[caller]);
        bool is_signalled = own > 0 || !thread_is_asleep(thread) || thread->history.spin_mark;

        if (is_signalled && (mark == thread->history.spin_mark ||
                             is_in_endless_futex(inspection, thread, &trace->steps[own], own > 0)))
            runtime_declare_spin(inspection, thread,
                                 (struct spin){ WAIT_FUTEX, NULL, mark, &stack->frames[caller] });
    } else if (own == 0 && managed > stack->frames && !stack_find_function(stack, CLEANUP) &&
               (!thread_is_asleep(thread) || thread->wait.kind == WAIT_SEMAPHORE)) {
        uint64_t mark = runtime_mark_step(HASH_START, &trace->steps[managed - 1 - stack->frames]);
        runtime_declare_spin(inspection, thread,
                             (struct spin){ WAIT_OTHER, EXIT_CALL, mark, managed - 1 });
    }
}

static bool is_finalizer(const struct thread *thread)
{
    return strcmp(thread->name, "Finalizer") == 0;
}

static void read_wait(const struct inspection *inspection, struct thread *thread,
                      const struct trace *trace)
{
    struct mono *mono = inspection->state;

    if (!is_finalizer(thread)) {
        read_exit_spin(inspection, thread, trace);
        return;
    }

    AUTO_FREE char *class = mono_frames_finalized(&mono->frames, trace);
    snprintf(thread->runtime_name, sizeof thread->runtime_name, "Finalizer%s%s",
             class ? " of " : "", class ?: "");
}

/* The crash handler leaves no signal frame, unblocks the signal, and waits for a debugger. */
static bool awaits_debugger(const struct inspection *inspection, const struct thread *thread)
{
    if (thread->wait.kind != WAIT_CHILD ||
        !is_in_runtime(inspection, stack_find_outside_system(thread->stack)))
        return false;
    VEC_EACH (holder, &thread->wait.holders) {
        const struct process *child = snapshot_process(inspection->snapshot, holder->id);

        if (child &&
            (text_matches(child->name, "gdb*|lldb*") || strcmp(child->name, thread->name) == 0))
            return true;
    }
    return false;
}

static bool may_have_timers(const struct inspection *inspection)
{
    const struct mono *mono = inspection->state;
    const struct process *process = inspection->process;

    return mono->vm.domains.count == 0 || process->has_unread_tasks || process->timers.count > 0;
}

/*
 * After the pipe that wakes it, the selector polls every socket that it has ever awaited, but asks
 * for no event where nothing awaits one now. Seen in Mono 6.8.
 */
static bool awaits_socket(const struct inspection *inspection, const struct thread *selector)
{
    const uint64_t *args = selector->sample.call.args;
    struct pollfd entry;

    if (!text_matches(selector->wait.call, "poll|ppoll") || (uint32_t)args[1] > MAX_SOCKETS)
        return true;
    for (uint32_t i = 1; i < (uint32_t)args[1]; i++) {
        if (!memory_read(inspection->target->memory, args[0] + i * sizeof entry, &entry,
                         sizeof entry) ||
            (entry.fd >= 0 && entry.events))
            return true;
    }
    return false;
}

static enum thread_role role_of(const struct inspection *inspection, const struct thread *thread)
{
    bool managed = is_managed(thread->stack);

    if (is_finalizer(thread) && managed)
        return ROLE_FINALIZER;
    /* Threads inherit their names, so the pool's native monitor may be called this too. */
    if (strcmp(thread->name, MONO_SCHEDULER_NAME) == 0 && managed)
        return may_have_timers(inspection) ? ROLE_DELEGATE : ROLE_SERVICE;
    if (managed || thread->tid == inspection->process->pid ||
        !is_in_runtime(inspection, stack_find_root(thread->stack)) ||
        !is_in_runtime(inspection, stack_find_outside_system(thread->stack)))
        return ROLE_APPLICATION;

    /* At exit the main thread may have to wait until an idle pool thread's timeout runs out. */
    if (inspection->process->may_spin && thread->wait.deadline == DEADLINE_APPLICATION)
        return ROLE_DELEGATE;

    /* The pool's selector polls the application's sockets. The rest serve only the runtime. */
    if (thread->wait.kind != WAIT_POLL)
        return ROLE_SERVICE;
    return strcmp(thread_name(thread), SELECTOR_NAME) != 0 || awaits_socket(inspection, thread)
               ? ROLE_DELEGATE
               : ROLE_SERVICE;
}

/* Main runs under mono_jit_exec. What follows it runs directly under mono_main. */
static bool has_left_main(const struct stack *stack)
{
    return stack_find_function(stack, "mono_main") &&
           !stack_find_function(stack, "mono_jit_exec|mono_runtime_run_main");
}

/* Names tell best: a thread that is caught in the runtime's signal handler can spin just alike. */
static bool is_in_exit_call(const struct thread *thread)
{
    return stack_find_method(thread->stack, "?*")
               ? stack_find_method(thread->stack, "*System.Environment:Exit") != NULL
               : text_matches(thread->wait.call, EXIT_CALL);
}

static bool has_finalizer(const struct process *process)
{
    VEC_EACH (thread, &process->threads) {
        if (is_finalizer(thread))
            return true;
    }
    return false;
}

static void add_frames(const struct inspection *inspection, struct thread *thread,
                       const struct trace *trace)
{
    struct mono *mono = inspection->state;

    mono_frames_name(&mono->frames, thread, trace);
}

static bool read_timers(const struct inspection *inspection)
{
    const struct mono *mono = inspection->state;

    return mono_read_timers(&mono->vm, &inspection->process->timers);
}

/* The Finalizer is no background thread, but the exit gives up on it. read_wait() names it. */
static void name_threads(const struct mono_vm *vm)
{
    VEC_EACH (known, &vm->threads) {
        struct thread *thread = known->thread;
        AUTO_FREE char *name = mono_string_at(vm->memory, known->name);

        thread->is_daemon = known->is_background || is_finalizer(thread);
        if (!is_finalizer(thread))
            snprintf(thread->runtime_name, sizeof thread->runtime_name, "%s", name ?: "");
    }
}

static void classify(const struct inspection *inspection)
{
    const struct mono *mono = inspection->state;
    struct process *process = inspection->process;

    process->reserved_signals &= ~mono_application_signals(inspection->target);
    name_threads(&mono->vm);
    mono_set_owners(&mono->vm);
    VEC_EACH (thread, &process->threads) {
        if (!thread->stack)
            continue;
        runtime_recognise_sleep(thread, "System.Threading.Thread:Sleep*");
        thread->role = role_of(inspection, thread);
        thread->in_crash_handler |= awaits_debugger(inspection, thread);

        /* The Finalizer exists only once start-up, which also runs under mono_main, is over. */
        if (has_left_main(thread->stack) && has_finalizer(process))
            runtime_set_exiting(process, PHASE_MAIN_RETURNED, thread);
        if (is_in_exit_call(thread))
            runtime_set_exiting(process, PHASE_EXITING, thread);
        if (thread->wait.deadline == DEADLINE_APPLICATION && process->may_spin &&
            stack_find_function(thread->stack, CLEANUP)) {
            thread->wait.deadline = DEADLINE_GIVE_UP;
            if (process->phase == PHASE_RUNNING)
                runtime_set_exiting(process, PHASE_EXITING, thread);
        }
    }
    if (process->phase != PHASE_RUNNING)
        runtime_mark_bystanders(process, is_managed);
}

/* What Main returned, or Environment.ExitCode. Environment.Exit sets it too. */
static int read_exit_code(const struct inspection *inspection)
{
    struct memory *memory = inspection->target->memory;
    uint64_t getter = code_find_symbol(inspection->code, find_runtime(inspection),
                                       "mono_environment_exitcode_get");
    uint64_t variable = getter ? arch_getter_variable(memory, getter) : 0;
    uint8_t code;

    return variable && memory_read(memory, variable, &code, sizeof code) ? code : NO_EXIT_STATUS;
}

/* Outside the exit, the runtime calls an event's handler for an exception that nothing caught. */
static bool is_dying(const struct thread *thread)
{
    return !is_finalizer(thread) && stack_find_method(thread->stack, EVENT_CALL);
}

/* Environment.Exit goes by its argument, and Main may have overwritten the variable since. */
static int read_exit_status(const struct inspection *inspection, const struct thread *thread,
                            const struct trace *trace)
{
    if (!is_in_exit_call(thread)) {
        if (has_left_main(thread->stack))
            return read_exit_code(inspection);
        return is_dying(thread) ? EXIT_FAILURE : NOT_EXITING;
    }
    for (size_t i = 0; i < trace->count; i++) {
        struct frame frame = code_frame(inspection->code, trace->steps[i].site);
        int status = is_in_runtime(inspection, &frame)
                         ? foresee_status(inspection->code, trace, i, FORESEE_EXIT)
                         : NO_EXIT_STATUS;

        if (status != NO_EXIT_STATUS)
            return status;
    }
    return NO_EXIT_STATUS;
}

static bool has_failed(const struct inspection *inspection)
{
    return read_exit_code(inspection) > 0;
}

static void read_buffers(const struct inspection *inspection, struct unwritten *unwritten)
{
    mono_read_streams(&((const struct mono *)inspection->state)->vm, unwritten);
}

const struct runtime mono_runtime = {
    .name = "mono",
    .functions = "mono_*|monoeg_*|ves_icall*|wrapper_*",
    .reserved_signals = REALTIME_SIGNALS | SIGNAL_BIT(SIGQUIT) | SIGNAL_BIT(SIGCHLD) |
                        SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGWINCH) | SIGNAL_BIT(SIGPROF),
    .spins = true,
    .state_size = sizeof(struct mono),
    .open = open_mono,
    .wait = read_wait,
    .frames = add_frames,
    .tasks = read_timers,
    .classify = classify,
    .exit_status = read_exit_status,
    .has_failed = has_failed,
    .buffers = read_buffers,
    .close = close_mono,
};
