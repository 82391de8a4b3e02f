/* .NET (CoreCLR). Its own threads are told up to .NET 10; frames and monitors in that. */
#include "base/text.h"
#include "runtime/dotnet/monitor.h"
#include "runtime/dotnet/names.h"
#include "runtime/dotnet/walk.h"
#include "runtime/reader.h"

#define RUNTIME_FILES CORECLR_FILE "|libclrjit.so|libclrgc*.so|liblttng-ust*|liburcu*"
#define SYSTEM_CALLS_FILE "libSystem.Native.so" /* it has one thread, which passes on signals */
#define KNOWN_FILES "*/Microsoft.NETCore.App/[0-9].*|*/Microsoft.NETCore.App/10.*"

#define SUSPEND_SIGNALS (SIGNAL_BIT(34) | SIGNAL_BIT(35)) /* SIGRTMIN of glibc and of musl */
#define CONSOLE_SIGNALS (SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGWINCH))

#define MAX_THREADS 65536
#define IS_BACKGROUND 0x200
#define WAIT_DEPTH 4 /* a wait's meaning shows within so many methods of it */

#define MONITOR_WAITS "System.Threading.Monitor.*Enter*"
#define IDLE_WORKER_WAITS "System.Threading.LowLevelLifoSemaphore.*"

struct dotnet {
    struct clr clr;
    struct assembly_lines lines;
    VEC(struct managed_thread {
        const struct thread *thread;
        uint64_t address; /* of its Thread */
    })
    threads;
};

static void list_threads(struct dotnet *dotnet, const struct inspection *inspection)
{
    const struct clr *clr = &dotnet->clr;
    uint64_t store = memory_u64(clr->target->memory, clr->facts[CLR_THREAD_STORE]);
    uint64_t link = clr_u64(clr, store, CLR_STORE_FIRST_LINK);

    for (int i = 0; link && i < MAX_THREADS; i++) {
        uint64_t address = link - clr->facts[CLR_THREAD_LINK];
        pid_t tid = (pid_t)clr_u32(clr, address, CLR_THREAD_TID);
        const struct thread *thread = tid > 0 ? reader_thread(inspection, tid) : NULL;

        if (thread)
            VEC_PUSH(&dotnet->threads, (struct managed_thread){ thread, address });
        if (dotnet->threads.count > inspection->process->threads.count)
            break;
        link = clr_u64(clr, address, CLR_THREAD_LINK);
    }
}

/* The thread's Thread, or 0. The runtime is read at the first call. */
static uint64_t find_managed(const struct inspection *inspection, const struct thread *thread)
{
    struct dotnet *dotnet = inspection->state;

    if (!dotnet->clr.target) {
        dotnet->clr.lines = &dotnet->lines;
        clr_read_contract(&dotnet->clr, inspection);
        if (!dotnet->clr.obstacle)
            list_threads(dotnet, inspection);
    }
    VEC_EACH (managed, &dotnet->threads) {
        if (managed->thread == thread)
            return managed->address;
    }
    return 0;
}

static void add_frames(const struct inspection *inspection, struct thread *thread,
                       const struct trace *trace)
{
    const struct clr *clr = &((const struct dotnet *)inspection->state)->clr;
    uint64_t managed = find_managed(inspection, thread);

    if (clr->obstacle)
        reader_give_up(inspection, "%s", clr->obstacle);
    if (!managed)
        return;

    const struct stack *walked = clr_name_stack(clr, inspection, managed, thread->stack, trace);
    thread->stack = reader_is_still(inspection->target, thread)
                        ? walked
                        : clr_name_steps(clr, inspection, thread->stack, trace);
}

/* Managed code calls out through either file, but a guess that skipped it would leave both. */
static bool is_own(const struct stack *stack)
{
    return stack->complete && (stack_stays_within(stack, RUNTIME_FILES) ||
                               stack_stays_within(stack, SYSTEM_CALLS_FILE));
}

/*
 * A thread that is given no name has that of the one that started it. So names count only for the
 * threads that run none of the application's code, or to make a thread count for more.
 */
static enum thread_role role_of(const struct inspection *inspection, const struct thread *thread)
{
    if (thread->tid == inspection->process->pid)
        return thread->role;
    if (text_matches(thread->name, ".NET TP Gate"))
        return ROLE_SERVICE;
    if (text_matches(thread->name, ".NET Timer|.NET Timers|.NET Sockets|.NET TP Wait"))
        return ROLE_DELEGATE;
    if (is_own(thread->stack))
        return ROLE_SERVICE;
    return text_matches(thread->name, ".NET Finalizer") ? ROLE_FINALIZER : thread->role;
}

/* All of the runtime's waits end in the same condition variable, so the methods must tell. */
static void read_wait(const struct clr *clr, const struct inspection *inspection,
                      struct thread *thread, uint64_t managed)
{
    struct position at;

    if (!clr_find_exit(clr, managed, thread->sample.call.sp, &at))
        return;

    uint64_t native_end = at.sp;
    struct clr_function left;
    for (int i = 0; i < WAIT_DEPTH && clr_step(clr, &at, &left); i++) {
        struct frame frame = clr_method_frame(clr, left.method, inspection->snapshot->catalog);

        if (!frame.in_runtime)
            return;
        if (text_matches(frame.function, IDLE_WORKER_WAITS)) {
            /* At its timeout it only retires. What it does in between is the application's work. */
            thread->wait.deadline = DEADLINE_RETRY;
            thread->role = ROLE_DELEGATE;
            return;
        }
        if (text_matches(frame.function, MONITOR_WAITS)) {
            clr_read_monitor(clr, inspection, thread, native_end);
            return;
        }
    }
}

static void classify(const struct inspection *inspection)
{
    const struct clr *clr = &((const struct dotnet *)inspection->state)->clr;

    VEC_EACH (thread, &inspection->process->threads) {
        uint64_t managed = find_managed(inspection, thread);

        runtime_recognise_sleep(thread, "System.Threading.Thread.Sleep*");
        if (thread->stack)
            thread->role = role_of(inspection, thread);
        if (managed)
            thread->is_daemon = clr_u32(clr, managed, CLR_THREAD_STATE) & IS_BACKGROUND;
        if (managed && reader_futex(thread))
            read_wait(clr, inspection, thread, managed);
    }
}

/* Its timers are its threads' deadlines. Which of those are its own is known up to .NET 10. */
static bool knows_timers(const struct inspection *inspection)
{
    const struct clr *clr = &((const struct dotnet *)inspection->state)->clr;

    find_managed(inspection, NULL);
    return !clr->obstacle ||
           text_matches(maps_find_code(&inspection->target->maps, CORECLR_FILE)->path, KNOWN_FILES);
}

static void close_dotnet(void *state)
{
    struct dotnet *dotnet = state;

    VEC_FREE(&dotnet->threads);
    assembly_lines_clear(&dotnet->lines);
}

/* It catches other signals only once the application asks for them. */
const struct runtime dotnet_runtime = {
    .name = "dotnet",
    .libraries = CORECLR_FILE,
    .reserved_signals = SUSPEND_SIGNALS | CONSOLE_SIGNALS,
    .state_size = sizeof(struct dotnet),
    .frames = add_frames,
    .tasks = knows_timers,
    .classify = classify,
    .close = close_dotnet,
};
