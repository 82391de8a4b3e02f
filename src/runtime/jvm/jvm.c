/* HotSpot. A hung JVM keeps waking many times a second, on its own service threads. */
#include <inttypes.h>
#include <libgen.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/callback.h"
#include "runtime/jvm/class.h"
#include "runtime/jvm/exit.h"
#include "runtime/jvm/frames.h"
#include "runtime/jvm/handlers.h"
#include "runtime/jvm/heap.h"
#include "runtime/jvm/method.h"
#include "runtime/jvm/owners.h"
#include "runtime/jvm/streams.h"
#include "runtime/jvm/walk.h"
#include "runtime/reader.h"

#define OLDEST_VERSION 8
#define NEWEST_VERSION 25
#define MAX_REFERENCES 128 /* from one object */

/* The JVM catches these to run the shutdown hooks, unless the program has taken them over. */
#define SHUTDOWN_SIGNALS (SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGTERM))

/* Threads of the JVM's that are written in Java, and where they wait for work. */
#define HELPER_THREADS                                                                             \
    "Common-Cleaner|Cleaner-*|Reference Handl*|process reaper*|VirtualThread-unblocker"
#define IDLE_METHODS                                                                               \
    "java.lang.ref.*ReferenceQueue.remove*|java.lang.ref.Reference.tryHandlePending|"              \
    "java.lang.ref.Reference.waitForReferencePendingList|"                                         \
    "java.lang.VirtualThread.takeVirtualThreadListToUnblock|"                                      \
    "java.util.concurrent.ThreadPoolExecutor.getTask"

struct jvm {
    struct vm vm;
    bool has_tables;
    char *libraries;         /* their folder, with a final slash */
    java_thread_vec threads; /* empty unless it is a version that is known */
};

static bool open_jvm(const struct inspection *inspection)
{
    struct jvm *jvm = inspection->state;
    AUTO_FREE char *path = alloc_string(maps_find_code(&inspection->target->maps, VM_FILE)->path);

    jvm->libraries = alloc_format("%s/", dirname(dirname(path)));
    jvm->has_tables = vm_open(&jvm->vm, inspection);
    if (!jvm->has_tables)
        reader_give_up(inspection, "its JVM's tables cannot be read");
    else if (jvm->vm.version < OLDEST_VERSION || jvm->vm.version > NEWEST_VERSION)
        reader_give_up(inspection, "Java %u is not a version that hangdog knows", jvm->vm.version);
    else if (ARCH_HOTSPOT_BYTECODE_SLOT(jvm->vm.version) == 0)
        reader_give_up(inspection, "Java's frames are not known on this processor");
    else if (!threads_list(inspection, &jvm->vm, &jvm->threads)) {
        reader_give_up(inspection, "its JVM lists none of its threads");
        jvm->threads.count = 0;
    }
    return true;
}

static void close_jvm(void *state)
{
    struct jvm *jvm = state;

    free(jvm->libraries);
    vm_close(&jvm->vm);
    VEC_FREE(&jvm->threads);
}

/* A JDK may be anywhere. Its libraries are in the folder above libjvm.so's, or near the launcher.
 */
static bool owns(const struct inspection *inspection, const struct module *module)
{
    const struct jvm *jvm = inspection->state;

    return text_starts_with(module->path, jvm->libraries) ||
           text_matches(module->path, "*/libjli.so|*/bin/java");
}

static void add_frames(const struct inspection *inspection, struct thread *thread,
                       const struct trace *trace)
{
    struct jvm *jvm = inspection->state;
    const struct java_thread *java = threads_find(&jvm->threads, thread);

    if (java)
        frames_add_java(inspection, &jvm->vm, java, trace);
}

/* Its frames are on its stack, but where they begin is not. */
static enum pin pin(const struct inspection *inspection, const struct thread *thread)
{
    struct jvm *jvm = inspection->state;
    const struct java_thread *java =
        threads_find(&jvm->threads, process_thread(inspection->process, thread->tid));

    if (java)
        walk_anchor(&jvm->vm, java->address);
    return java ? PIN_PART : PIN_NOTHING;
}

static bool is_managed(const struct stack *stack)
{
    return stack_find_kind(stack, FRAME_MANAGED);
}

/* Its timers are its threads' deadlines. Only its frames tell which of those are its own. */
static bool knows_timers(const struct inspection *inspection)
{
    const struct jvm *jvm = inspection->state;

    return jvm->threads.count > 0;
}

static bool is_idle(struct jvm *jvm, struct thread *thread)
{
    const struct java_thread *java = threads_find(&jvm->threads, thread);

    if (thread->wait.kind != WAIT_COND || thread->wait.deadline == DEADLINE_RETRY)
        return false;
    return java ? walk_thread_is_in(&jvm->vm, java->address, IDLE_METHODS)
                : jvm->threads.count == 0;
}

static enum thread_role role_of(struct jvm *jvm, struct thread *thread)
{
    const struct stack *stack = thread->stack;

    /* These also run the application's code. */
    if (strcmp(thread_name(thread), "Finalizer") == 0)
        return is_idle(jvm, thread) && thread->wait.deadline == DEADLINE_NONE ? ROLE_SERVICE
                                                                              : ROLE_FINALIZER;
    if (text_matches(thread_name(thread), HELPER_THREADS))
        return is_idle(jvm, thread) ? ROLE_SERVICE : ROLE_DELEGATE;
    return stack->complete && stack_stays_within(stack, VM_FILE) ? ROLE_SERVICE : ROLE_APPLICATION;
}

static void name_wait(const struct inspection *inspection, struct thread *thread)
{
    (void)inspection;
    if (runtime_is_called_from(
            thread->stack,
            "ObjectMonitor::EnterI*|ObjectMonitor::ReenterI*|ObjectMonitor::*enter*"))
        owners_mark_monitor_entry(&thread->wait);
    runtime_recognise_sleep(thread, "JVM_Sleep*");
}

/* What native frames tell, also of a JVM whose structures are not known. */
static void classify_by_stack(struct jvm *jvm, struct process *process, struct thread *thread)
{
    const struct frame *root = stack_find_root(thread->stack);

    name_wait(NULL, thread);
    thread->role = role_of(jvm, thread);
    thread->in_crash_handler |=
        stack_find_function(thread->stack, "VMError::report_and_die*") != NULL;

    /* The launcher's thread runs main, and then waits in the JVM for the other threads. */
    if (stack_find_function(thread->stack, "jni_DestroyJavaVM*") ||
        (root && thread->tid != process->pid &&
         text_matches(frame_module_name(root), "libjli.so") && thread->wait.kind == WAIT_COND &&
         !is_managed(thread->stack)))
        runtime_set_exiting(process, PHASE_MAIN_RETURNED, thread);
}

/* Handlers are found by the names of classes and fields, so any version is worth a try. */
static uint64_t application_signals(struct jvm *jvm)
{
    uint64_t signals;

    return jvm->has_tables && handlers_read(&jvm->vm, &signals) ? signals : SHUTDOWN_SIGNALS;
}

static void start_search(struct callback_search *search, const struct thread *thread)
{
    struct jvm *jvm = search->inspection->state;
    const struct java_thread *java =
        threads_find(&jvm->threads, process_thread(search->inspection->process, thread->tid));

    callback_add(search, java ? threads_object(&jvm->vm, java) : 0);
}

/* Classes, their loaders and groups of threads lead to everything. */
static const char *visit(struct callback_search *search, uint64_t object)
{
    struct vm *vm = &((struct jvm *)search->inspection->state)->vm;
    uint64_t class = heap_class(vm, object), references[MAX_REFERENCES];
    AUTO_FREE char *title = class_title(vm, class);
    struct method any = { .class = class, .function = title };

    if (class_is_valid(vm, class) && !method_frame(vm, &any, METHOD_NO_INDEX).in_runtime)
        return catalog_string(vm->catalog, title);
    if (heap_is_a(vm, object, "java/lang/Class") ||
        heap_is_a(vm, object, "java/lang/ClassLoader") ||
        heap_is_a(vm, object, "java/lang/ThreadGroup"))
        return NULL;
    for (size_t i = heap_list(vm, object, references, MAX_REFERENCES); i-- > 0;)
        callback_add(search, references[i]);
    return NULL;
}

static void classify(const struct inspection *inspection)
{
    struct process *process = inspection->process;
    struct jvm *jvm = inspection->state;

    /* The cache is from before the stacks were taken. */
    memory_forget(inspection->target->memory);
    VEC_EACH (java, &jvm->threads) {
        if (java->thread)
            threads_describe(&jvm->vm, java);
    }
    VEC_EACH (java, &jvm->threads) {
        if (java->thread && java->thread->wait.kind != WAIT_NONE && reader_futex(java->thread))
            owners_find(inspection, &jvm->vm, &jvm->threads, java);
    }
    VEC_EACH (thread, &process->threads) {
        if (thread->stack)
            classify_by_stack(jvm, process, thread);
    }
    callback_find(inspection, &(struct callback_reader){ 7, start_search, visit });
    exit_classify(inspection, &jvm->vm, &jvm->threads);
    owners_allow_watchdogs(process, &jvm->threads);
    if (process->phase != PHASE_RUNNING)
        runtime_mark_bystanders(process, is_managed);
    process->reserved_signals &= ~application_signals(jvm);
}

/* The name is thread:FIELD.FIELD, which leads from its Thread to a long. No field is inherited. */
static char *read_variable(const struct inspection *inspection, const struct thread *thread,
                           const char *name)
{
    struct jvm *jvm = inspection->state;
    struct vm *vm = &jvm->vm;
    const struct java_thread *java =
        threads_find(&jvm->threads, process_thread(inspection->process, thread->tid));
    AUTO_FREE char *copy = alloc_string(name);
    char *rest = copy;
    uint64_t object =
        java && strcmp(strsep(&rest, ":"), "thread") == 0 ? threads_object(vm, java) : 0;
    int64_t value;

    while (object && rest) {
        const char *class = class_name(vm, heap_class(vm, object));
        const char *step = catalog_string(inspection->snapshot->catalog, strsep(&rest, "."));
        uint64_t field = class ? heap_field(vm, object, class, step) : 0;

        if (field && !rest && memory_read(vm->memory, field, &value, sizeof value))
            return alloc_format("%" PRId64, value);
        object = field ? heap_reference(vm, field) : 0;
    }
    return NULL;
}

static int read_exit_status(const struct inspection *inspection, const struct thread *thread,
                            const struct trace *trace)
{
    struct jvm *jvm = inspection->state;
    const struct java_thread *java =
        threads_find(&jvm->threads, process_thread(inspection->process, thread->tid));

    return java ? exit_read_status(inspection, &jvm->vm, java, trace) : NOT_EXITING;
}

static void read_buffers(const struct inspection *inspection, struct unwritten *unwritten)
{
    struct jvm *jvm = inspection->state;

    if (jvm->threads.count > 0)
        streams_read_java(&jvm->vm, unwritten);
    else
        unwritten_note_unread(unwritten, "its JVM");
}

const struct runtime jvm_runtime = {
    .name = "jvm",
    .libraries = VM_FILE,
    .functions = "os::*|Unsafe_*|Parker::*|ObjectMonitor::*|ObjectSynchronizer::*|JVM_*|"
                 "PosixSemaphore::*|Monitor::*|Threads::*|InterpreterRuntime::*|SharedRuntime::*|"
                 "ContinueInNewThread|JLI_*|CallJavaMain*",
    .reserved_signals =
        SIGNAL_BIT(SIGUSR2) | SIGNAL_BIT(SIGQUIT) | SHUTDOWN_SIGNALS | REALTIME_SIGNALS,
    .state_size = sizeof(struct jvm),
    .open = open_jvm,
    .frames = add_frames,
    .pin = pin,
    .name_wait = name_wait,
    .owns = owns,
    .tasks = knows_timers,
    .classify = classify,
    .variable = read_variable,
    .exit_status = read_exit_status,
    .buffers = read_buffers,
    .close = close_jvm,
};
