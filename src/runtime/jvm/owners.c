#include "runtime/jvm/owners.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/jvm/class.h"
#include "runtime/jvm/heap.h"
#include "runtime/jvm/walk.h"
#include "runtime/reader.h"

#define MAX_LOCK_STACK 64
#define MAX_NATIVE_MONITOR_SIZE 128
#define SCANNED_WORDS 256
#define WATCHDOG_DELAY_LOOKS 4

#define FUTURE "java/util/concurrent/FutureTask"
#define LOCKS "java/util/concurrent/locks/"
#define READ_WRITE_LOCK LOCKS "ReentrantReadWriteLock$Sync"

struct search {
    const struct inspection *inspection;
    struct vm *vm;
    const java_thread_vec *threads;
    const struct java_thread *waiter;
    struct wait *wait;
};

static struct holder holder_for(const struct java_thread *java)
{
    return (struct holder){ .kind = HOLDER_THREAD, .id = java->thread->tid };
}

static bool is_in(const struct search *search, const char *functions)
{
    return walk_thread_is_in(search->vm, search->waiter->address, functions);
}

void owners_allow_anyone(const struct process *process, struct wait *wait)
{
    unsigned groups = 1;

    VEC_EACH (holder, &wait->holders)
        groups = MAX(groups, holder->group + 1);
    for (unsigned group = 0; group < groups; group++)
        wait_add_holder(wait, (struct holder){ HOLDER_SHARER, process->pid, .group = group });
    wait_widen(wait, REACH_JOB);
}

static bool has_in_stack(const struct vm *vm, uint64_t thread, uint64_t address)
{
    return vm_word(vm, thread, VM_THREAD_STACK_BASE) - address - 1 <
           vm_word(vm, thread, VM_THREAD_STACK_LENGTH);
}

/* The top of a lock stack is an offset in its JavaThread. */
static bool has_in_lock_stack(const struct vm *vm, uint64_t thread, uint64_t object)
{
    uint64_t locks = thread + vm->value[VM_THREAD_LOCKS], at = locks + vm->value[VM_LOCKS_BASE];
    uint64_t top = thread + vm_int(vm, locks, VM_LOCKS_TOP);

    for (int i = 0; object && at < top && i < MAX_LOCK_STACK; i++, at += WORD) {
        if (memory_u64(vm->memory, at) == object)
            return true;
    }
    return false;
}

/*
 * An owner that took the lock before it had a monitor is known by its record of that: in its stack,
 * or in a list of its own. Any other is known by its address or, since Java 24, by a number.
 */
static const struct java_thread *find_monitor_owner(const struct search *search, uint64_t monitor)
{
    enum {
        ANONYMOUS = 1
    };
    const struct vm *vm = search->vm;
    uint64_t owner = vm_word(vm, monitor, VM_MONITOR_OWNER);
    uint64_t object = heap_monitor_object(vm, monitor);
    uint64_t record = owner == ANONYMOUS ? vm_word(vm, monitor, VM_MONITOR_STACK_LOCKER) : owner;

    VEC_EACH (java, search->threads) {
        uint64_t id = vm_word(vm, java->address, VM_THREAD_OWNER_ID) ?: java->address;

        if (java->thread && owner &&
            (owner == ANONYMOUS ? has_in_lock_stack(vm, java->address, object) : owner == id))
            return java;
        if (java->thread && record && has_in_stack(vm, java->address, record))
            return java;
    }
    return NULL;
}

/* "Settings", or "class Settings" for what a static synchronized method locks. */
static char *name_object(const struct vm *vm, uint64_t object)
{
    if (!heap_is_a(vm, object, "java/lang/Class"))
        return class_title(vm, heap_class(vm, object));

    uint64_t class = memory_u64(vm->memory, object + vm_int(vm, 0, VM_MIRROR_CLASS_OFFSET));
    AUTO_FREE char *title = class_title(vm, class);
    return alloc_format("class %s", title);
}

/* The waiter wakes now and then, in case it has missed a release. */
void owners_mark_monitor_entry(struct wait *wait)
{
    wait->kind = WAIT_MUTEX;
    if (wait->deadline == DEADLINE_APPLICATION)
        wait->deadline = DEADLINE_RETRY;
}

static void enter_monitor(const struct search *search, uint64_t monitor)
{
    const struct java_thread *owner = find_monitor_owner(search, monitor);

    owners_mark_monitor_entry(search->wait);
    if (!owner || owner == search->waiter)
        return;

    AUTO_FREE char *name = name_object(search->vm, heap_monitor_object(search->vm, monitor));
    reader_set_owner(search->wait, WAIT_MUTEX, holder_for(owner), "monitor of %s", name);
}

/*
 * A class's lock is an array to which its mirror refers. In Java 19 to 22, but for later updates of
 * 21, it is a native monitor instead, whose pointer precedes that of the initialising thread.
 */
static bool waits_on_lock_of(const struct search *search, uint64_t class, uint64_t monitor)
{
    const struct vm *vm = search->vm;
    uint64_t native = memory_u64(vm->memory, class + vm->value[VM_CLASS_INIT_THREAD] - WORD);

    if (!monitor)
        return reader_futex(search->waiter->thread) - native < MAX_NATIVE_MONITOR_SIZE;

    uint64_t lock = heap_mirror_part(vm, class, "[I");
    return lock && lock == heap_monitor_object(vm, monitor);
}

/* The waiter has the class somewhere on its native stack. */
static void await_initialiser(const struct search *search, uint64_t monitor)
{
    const struct vm *vm = search->vm;
    uint64_t words[SCANNED_WORDS];
    size_t count =
        reader_stack_words(search->inspection, search->waiter->thread, words, SCANNED_WORDS);

    for (const uint64_t *class = words; class < words + count; class ++) {
        if (*class % WORD != 0 || !class_is_valid(vm, *class) ||
            vm_byte(vm, *class, VM_CLASS_INIT_STATE) != vm->value[VM_BEING_INITIALIZED] ||
            !waits_on_lock_of(search, *class, monitor))
            continue;

        const struct java_thread *owner =
            threads_at(search->threads, vm_word(vm, *class, VM_CLASS_INIT_THREAD));
        AUTO_FREE char *title = class_title(vm, *class);
        if (owner && owner != search->waiter)
            reader_set_owner(search->wait, WAIT_MUTEX, holder_for(owner),
                             "initialisation of class %s", title);
        return;
    }
}

/* To join oneself is a way to sleep while other threads do the work. */
static void join(const struct search *search, uint64_t object)
{
    const struct java_thread *target = threads_of_object(search->vm, search->threads, object);

    if (!target || !is_in(search, "java.lang.Thread.join"))
        return;
    if (target == search->waiter)
        search->wait->kind = WAIT_JOIN;
    else
        reader_set_owner(search->wait, WAIT_JOIN, holder_for(target), "thread \"%s\"",
                         target->thread->runtime_name);
}

/* Other synchronizers may record an owner too, but need not leave the release to it. */
static void acquire_lock(const struct search *search, uint64_t lock)
{
    struct vm *vm = search->vm;
    bool is_shared = heap_is_a(vm, lock, READ_WRITE_LOCK);

    if (!is_shared && !heap_is_a(vm, lock, LOCKS "ReentrantLock$Sync"))
        return;

    const struct java_thread *owner = threads_of_object(
        vm, search->threads,
        heap_follow(vm, lock, LOCKS "AbstractOwnableSynchronizer", "exclusiveOwnerThread"));
    if (owner == search->waiter)
        return;

    /* A writer needs every reader to leave, and the lock records the first. That may be itself. */
    if (!owner && is_shared && is_in(search, "*$WriteLock.*"))
        owner = threads_of_object(vm, search->threads,
                                  heap_follow(vm, lock, READ_WRITE_LOCK, "firstReader"));
    if (!owner)
        return;
    reader_set_owner(search->wait, WAIT_MUTEX, holder_for(owner), "%s",
                     is_shared ? "ReentrantReadWriteLock" : "ReentrantLock");
    if (!is_in(search, "java.util.concurrent.locks.*Lock.lock|*$ConditionObject.await*"))
        owners_allow_anyone(search->inspection->process, search->wait);
}

/* A task that has yet to start has no runner, and might get any. */
static void await_future(const struct search *search, uint64_t future)
{
    const struct java_thread *runner = threads_of_object(
        search->vm, search->threads, heap_follow(search->vm, future, FUTURE, "runner"));

    if (runner && runner != search->waiter)
        reader_set_owner(search->wait, WAIT_JOIN, holder_for(runner), "FutureTask");
}

static void park(const struct search *search)
{
    struct vm *vm = search->vm;
    uint64_t blocker =
        heap_follow(vm, threads_object(vm, search->waiter), "java/lang/Thread", "parkBlocker");

    /* A subclass can let any thread set the result. */
    if (text_matches(class_name(vm, heap_class(vm, blocker)), FUTURE))
        await_future(search, blocker);
    else
        acquire_lock(search, blocker);
}

void owners_find(const struct inspection *inspection, struct vm *vm, const java_thread_vec *threads,
                 const struct java_thread *waiter)
{
    const struct search search = { inspection, vm, threads, waiter, &waiter->thread->wait };
    uint64_t pending = vm_word(vm, waiter->address, VM_THREAD_PENDING_MONITOR);
    uint64_t awaited = vm_word(vm, waiter->address, VM_THREAD_AWAITED_MONITOR);
    uint32_t status = threads_status(vm, waiter);

    /* After notify(), a thread sleeps on in wait() until the monitor is free. */
    if (pending || (awaited && (status & JAVA_BLOCKED)))
        enter_monitor(&search, pending ?: awaited);
    else if (awaited && (status & JAVA_IN_OBJECT_WAIT))
        join(&search, heap_monitor_object(vm, awaited));
    else if ((status & JAVA_RUNNABLE) && (awaited || (vm->version >= 19 && vm->version <= 22)))
        await_initialiser(&search, awaited);
    else if (status & JAVA_PARKED)
        park(&search);
}

/*
 * Every join can be interrupted, though few ever are. A thread that has slept for about as long as
 * the join has lasted may be its time limit. One that has woken meanwhile has let it go on.
 */
void owners_allow_watchdogs(const struct process *process, const java_thread_vec *threads)
{
    unsigned longest = 0;

    VEC_EACH (thread, &process->threads) {
        if (thread->role != ROLE_SERVICE && thread->wait.deadline == DEADLINE_APPLICATION)
            longest = MAX(longest, thread->history.still_looks + WATCHDOG_DELAY_LOOKS);
    }
    VEC_EACH (java, threads) {
        struct thread *thread = java->thread;

        if (thread && thread->wait.kind == WAIT_JOIN && thread->wait.is_managed &&
            thread->history.still_looks < longest)
            owners_allow_anyone(process, &thread->wait);
    }
}
