/*
 * A lock's waiter sleeps on a semaphore. That is either the lock itself or, for the one-byte locks
 * and events of 3.13 and later, part of an entry on its stack, just after that byte's address.
 * A plain Lock records no owner, and any thread may release it.
 */
#include "runtime/cpython/threading.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/text.h"
#include "model/noted.h"
#include "runtime/cpython/pycode.h"
#include "runtime/cpython/pyobject.h"
#include "runtime/cpython/pystruct.h"
#include "runtime/cpython/pythreads.h"
#include "runtime/reader.h"

#define DRAIN_FRAMES 6 /* a call, Event.wait and Condition.wait, each with a marker */

#define LOCK_TYPE "_thread.lock"
#define RLOCK_TYPE "_thread.RLock"
#define RLOCK_OWNER 24  /* a pthread_t, or 0 */
#define HANDLE_EVENT 57 /* thread_is_exiting, in a ThreadHandle */
#define STACK_WORDS 96  /* as far as the frame of the lock's method */

struct waiter {
    struct thread *thread;
    uint64_t semaphore;
    uint64_t byte; /* meaningless unless the semaphore is part of an entry */
};
typedef VEC(struct waiter) waiter_vec;

/* A wait that has an owner from an earlier look is among them, as the owner may have changed. */
static waiter_vec list_waiters(const struct inspection *inspection)
{
    waiter_vec waiters = { 0 };

    VEC_EACH (thread, &inspection->process->threads) {
        uint64_t futex = reader_futex(thread);

        if (futex && thread->sample.detail >= DETAIL_WAIT && thread->wait.kind != WAIT_COND &&
            thread->wait.deadline != DEADLINE_RETRY)
            VEC_PUSH(&waiters, (struct waiter){
                                   thread, futex,
                                   memory_u64(inspection->target->memory, futex - sizeof futex) });
    }
    return waiters;
}

/* Until 3.12 a thread holds a lock for as long as it runs. Then it has a handle with an event. */
static uint64_t find_end(const struct pylayout *layout, uint64_t object)
{
    const char *name = layout->minor >= 14   ? "_os_thread_handle"
                       : layout->minor == 13 ? "_handle"
                                             : "_tstate_lock";
    uint64_t wrapper = pyobject_attribute(layout, object, name);

    if (!pyobject_is(layout, wrapper, "_thread.lock|_thread._ThreadHandle"))
        return 0;
    return pystruct_member(layout, wrapper, OBJECT_WRAPPED) +
           (layout->minor >= 13 ? HANDLE_EVENT : 0);
}

static void read_thread(const struct pylayout *layout, struct thread *thread, uint64_t object,
                        const waiter_vec *waiters)
{
    const char *name = pyobject_string(layout, pyobject_attribute(layout, object, "_name"));
    uint64_t end = waiters->count > 0 ? find_end(layout, object) : 0;

    snprintf(thread->runtime_name, sizeof thread->runtime_name, "%s", name ?: "");
    thread->is_daemon = pyobject_is_true(layout, pyobject_attribute(layout, object, "_daemonic"));
    VEC_EACH (waiter, waiters) {
        if (end && end == (layout->minor >= 13 ? waiter->byte : waiter->semaphore))
            reader_set_owner(&waiter->thread->wait, WAIT_JOIN,
                             (struct holder){ HOLDER_THREAD, .id = thread->tid }, "thread %s",
                             thread->runtime_name);
    }
}

/* The dummies that stand for other threads outlive them, and a pthread_t is used again. */
static void read_threads(const struct inspection *inspection, const struct pylayout *layout,
                         const waiter_vec *waiters)
{
    uint64_t active = pyobject_attribute(layout, pyobject_module(layout, "threading"), "_active");
    AUTO_VEC pyentry_vec entries = pyobject_entries(layout, active);

    VEC_EACH (entry, &entries) {
        int64_t pthread;
        struct thread *thread = pyobject_integer(layout, entry->key, &pthread)
                                    ? reader_pthread(inspection, (uint64_t)pthread)
                                    : NULL;

        if (thread && !pyobject_is(layout, entry->value, "_DummyThread"))
            read_thread(layout, thread, entry->value, waiters);
    }
}

static bool is_lock_of(const struct pylayout *layout, uint64_t object, uint64_t semaphore,
                       const char *types)
{
    return pystruct_member(layout, object, OBJECT_WRAPPED) == semaphore &&
           pyobject_is(layout, object, types);
}

/* A semaphore does not lead back to its lock, but the stack has that, or a method bound to it. */
static uint64_t find_lock(const struct inspection *inspection, const struct pylayout *layout,
                          const struct waiter *waiter, const char *types)
{
    uint64_t around = waiter->byte - pystruct_at(layout, 0, OBJECT_WRAPPED);

    if (layout->minor >= 13 && pyobject_is(layout, around, types))
        return around;
    if (layout->minor >= 14)
        return 0;

    uint64_t words[STACK_WORDS];
    size_t count = reader_stack_words(inspection, waiter->thread, words, STACK_WORDS);

    for (size_t i = 0; i < count; i++) {
        const struct mapping *mapping = maps_at(&inspection->target->maps, words[i]);

        if (!mapping || mapping->inode || words[i] % sizeof *words != 0)
            continue;
        if (is_lock_of(layout, words[i], waiter->semaphore, types))
            return words[i];

        uint64_t self = pystruct_member(layout, words[i], METHOD_SELF);
        if (maps_at(&inspection->target->maps, self) &&
            is_lock_of(layout, self, waiter->semaphore, types))
            return self;
    }
    return 0;
}

/* The name of a global variable of the main script that holds the object, or NULL. */
static const char *find_variable(const struct pylayout *layout, uint64_t object)
{
    AUTO_VEC pyentry_vec globals =
        pyobject_entries(layout, pyobject_dict(layout, pyobject_module(layout, "__main__")));
    const char *name = NULL;

    VEC_EACH (global, &globals) {
        if (global->value == object && !name)
            name = pyobject_string(layout, global->key);
    }
    return name;
}

static void read_rlock(const struct inspection *inspection, const struct pylayout *layout,
                       const struct waiter *waiter)
{
    uint64_t lock = find_lock(inspection, layout, waiter, RLOCK_TYPE);
    const struct thread *owner =
        reader_pthread(inspection, pystruct_member(layout, lock, RLOCK_OWNER));

    if (!owner || owner == waiter->thread)
        return;

    struct holder holder = { HOLDER_THREAD, .id = owner->tid };
    const char *name = find_variable(layout, lock);
    if (name)
        reader_set_owner(&waiter->thread->wait, WAIT_MUTEX, holder, "RLock '%s'", name);
    else
        reader_set_owner(&waiter->thread->wait, WAIT_MUTEX, holder, "RLock 0x%" PRIx64, lock);
}

void threading_classify(const struct inspection *inspection)
{
    const struct pylayout *layout = pythreads_layout(inspection);
    AUTO_VEC waiter_vec waiters = list_waiters(inspection);

    read_threads(inspection, layout, &waiters);
    VEC_EACH (waiter, &waiters) {
        struct pyframes frames;

        if (waiter->thread->wait.kind != WAIT_JOIN && pythreads_state(inspection, waiter->thread))
            read_rlock(inspection, layout, waiter);
        pythreads_list_frames(layout, pythreads_state(inspection, waiter->thread), DRAIN_FRAMES,
                              &frames);
        waiter->thread->wait.backlog = pythreads_read_backlog(layout, &frames);
    }
}

/*
 * A thread drops its target when that returns, and leaves `_active` when it ends or is left behind.
 * Those that come with every pool or progress bar take none of the user's locks.
 */
static bool was_left_behind(const struct pylayout *layout, uint64_t object,
                            const pyentry_vec *active)
{
    uint64_t target = pyobject_attribute(layout, object, "_target");
    const char *module = pyobject_string(layout, pyobject_attribute(layout, target, "__module__"));

    VEC_EACH (entry, active) {
        if (entry->value == object)
            return false;
    }
    return target && !text_matches(module, "multiprocessing.*") &&
           !pyobject_is(layout, object,
                        "_MainThread|_DummyThread|_ExecutorManagerThread|TMonitor") &&
           pyobject_is(layout, pyobject_attribute(layout, object, "_ident"), "int");
}

/* `_dangling` is a weak set of all Thread objects. */
static bool has_left_thread_behind(const struct pylayout *layout)
{
    uint64_t module = pyobject_module(layout, "threading");
    AUTO_VEC pyentry_vec active =
        pyobject_entries(layout, pyobject_attribute(layout, module, "_active"));
    AUTO_VEC pyobject_vec references = pyobject_items(
        layout,
        pyobject_attribute(layout, pyobject_attribute(layout, module, "_dangling"), "data"));

    VEC_EACH (reference, &references) {
        if (was_left_behind(layout, pystruct_member(layout, *reference, OBJECT_WRAPPED), &active))
            return true;
    }
    return false;
}

/* Whether no other thread could have taken a lock since the fork. */
static bool is_alone(const struct inspection *inspection, const struct thread *waiter)
{
    VEC_EACH (thread, &inspection->process->threads) {
        if (thread != waiter && !thread_is_helper(thread) && pythreads_state(inspection, thread))
            return false;
    }
    return true;
}

/* A condition, and so an event or a queue, is awaited on a lock that the waiter has just made. */
static bool awaits_condition(const struct inspection *inspection, const struct pylayout *layout,
                             const struct thread *thread)
{
    struct pyframes frames;

    pythreads_list_frames(layout, pythreads_state(inspection, thread), 1, &frames);
    return pythreads_find_frame(layout, &frames, "wait|_wait_for_tstate_lock", "*/threading.py");
}

void threading_find_forked_locks(const struct inspection *inspection)
{
    const struct pylayout *layout = pythreads_layout(inspection);
    AUTO_VEC waiter_vec waiters = { 0 };

    if (inspection->process->is_forked)
        waiters = list_waiters(inspection);
    VEC_EACH (waiter, &waiters) {
        struct thread *thread = waiter->thread;

        if (thread->wait.deadline == DEADLINE_NONE && is_alone(inspection, thread) &&
            !awaits_condition(inspection, layout, thread) &&
            find_lock(inspection, layout, waiter, LOCK_TYPE "|" RLOCK_TYPE) &&
            has_left_thread_behind(layout))
            thread->wait.origin = ORIGIN_FORKED_LOCK;
    }
}
