#include "runtime/julia/jlwaits.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/julia/jlobject.h"
#include "sample/clock.h"

#define MAX_HANDLES 65536
#define HANDLE_OWNER_WORDS 16 /* within which a stream or process has its lists */
#define OWNER_WORDS 6         /* the same for a channel or lock */
#define WORDS_BELOW_ROOTS 128 /* its registers are saved there */
#define STACK_WORDS 512

/* Julia has its own fork of libuv. */
enum {
    LOOP_HANDLES = 16,
    HANDLE_LINK = 32,
    HANDLE_IS_ACTIVE = 4,
    TYPE_TIMER = 13,
};

struct uv_handle {
    uint64_t owner, loop, type, close, next, previous, next_closing, flags;
    uint64_t callback, heap[3], due_ms, period_ms; /* only in a timer */
};

enum {
    LOCK_OWNER = 0,
};

/* By the type of the list's owner. Any other is a condition. */
static const struct kind {
    const char *types;
    enum wait_kind kind;
} kinds[] = {
    { "ReentrantLock", WAIT_MUTEX },
    { "Semaphore", WAIT_SEMAPHORE },
    { "Timer", WAIT_SLEEP },
    { "Process", WAIT_CHILD },
    { "TCP*|UDP*|PipeServer", WAIT_SOCKET },
    { "PipeEndpoint|TTY|*Monitor|*Watcher", WAIT_POLL },
};

/* A list, and the index of a task that waits in it or that it belongs to. */
struct entry {
    uint64_t list;
    size_t task;
};
typedef VEC(struct entry) entry_vec;

struct reading {
    const struct inspection *inspection;
    struct memory *memory;
    const struct jltasks *tasks;
    entry_vec waiters, joined, addresses;
};

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return COMPARE(a->list, b->list);
}

static const struct entry *find_first(const entry_vec *entries, uint64_t list)
{
    const struct entry *entry =
        list ? VEC_FIND(entries, &(struct entry){ .list = list }, compare_entries) : NULL;

    while (entry && entry > entries->items && entry[-1].list == list)
        entry--;
    return entry;
}

static void set_owner(const struct reading *reading, struct wait *wait, uint64_t owner)
{
    alloc_replace(&wait->object, jlobject_type_name(reading->memory, owner));
    ARRAY_EACH (row, kinds) {
        if (text_matches(wait->object, row->types))
            wait->kind = row->kind;
    }
}

/* A loop sets a new timer for each turn, which shows as a poller that wakes to no effect. */
static struct timer timer_of(const struct reading *reading, const struct uv_handle *handle)
{
    const uint64_t most = DURATION_MAX / MILLISECOND;
    duration now = clock_read(reading->inspection->target, CLOCK_MONOTONIC);
    struct timer timer = {
        .due = MAX((duration)MIN(handle->due_ms, most) * MILLISECOND - now, 0),
        .period = (duration)MIN(handle->period_ms, most) * MILLISECOND,
    };

    VEC_EACH (host, &reading->tasks->threads) {
        if (host->is_idle && host->thread->wait.kind == WAIT_POLL && !timer.period &&
            timer.due <= host->thread->history.period)
            timer.period = host->thread->history.period;
    }
    return timer;
}

static void read_handle(const struct reading *reading, const struct uv_handle *handle)
{
    struct process *process = reading->inspection->process;
    const entry_vec *waiters = &reading->waiters;
    bool is_timer = (uint32_t)handle->type == TYPE_TIMER, has_waiter = false;
    bool is_set = is_timer && handle->flags & HANDLE_IS_ACTIVE;
    struct timer timer = is_set ? timer_of(reading, handle) : (struct timer){ 0 };
    size_t words = jlobject_size(reading->memory, handle->owner) / WORD;

    for (size_t i = 0; i < MIN(words, HANDLE_OWNER_WORDS); i++) {
        uint64_t list = memory_item(reading->memory, handle->owner, i);
        const struct entry *first = find_first(waiters, list);

        for (const struct entry *entry = first;
             first && entry < waiters->items + waiters->count && entry->list == list &&
             !process->tasks.items[entry->task].wait.object;
             entry++) {
            struct task *task = &process->tasks.items[entry->task];

            set_owner(reading, &task->wait, handle->owner);
            timer.wakes = task->id;
            has_waiter = true;
            if (is_set)
                VEC_PUSH(&process->timers, timer);
        }
    }
    if (is_set && !has_waiter)
        VEC_PUSH(&process->timers, timer);
}

static bool read_handles(const struct reading *reading, uint64_t loop)
{
    uint64_t link = memory_u64(reading->memory, loop + LOOP_HANDLES);

    for (int i = 0; i < MAX_HANDLES && link != loop + LOOP_HANDLES; i++) {
        struct uv_handle handle;

        if (!memory_read(reading->memory, link - HANDLE_LINK, &handle, sizeof handle) ||
            handle.loop != loop)
            return false;
        read_handle(reading, &handle);
        link = handle.next;
    }
    return link == loop + LOOP_HANDLES;
}

/* The function that waits needs the owner again afterwards, so that is on the task's stack. */
static uint64_t find_owner(const struct reading *reading, const struct jltask *task)
{
    struct memory *memory = reading->memory;

    for (uint64_t i = 0; task->queue && i < STACK_WORDS; i++) {
        uint64_t word = memory_item(memory, task->roots - WORDS_BELOW_ROOTS * WORD, i);
        const struct mapping *heap =
            word % (2 * WORD) ? NULL : maps_at(&reading->inspection->target->maps, word);

        if (heap && heap->writable && jlobject_has(memory, word, OWNER_WORDS, task->queue) &&
            jlobject_is(memory, word, "[A-Z]*") && !jlobject_is(memory, word, "GenericCondition"))
            return word;
    }
    return 0;
}

static void read_wait(const struct reading *reading, const struct jltask *task, struct wait *wait)
{
    struct holder holder = { HOLDER_SHARER, .id = reading->inspection->process->pid };
    const struct entry *awaited = find_first(&reading->joined, task->queue);
    uint64_t owner = awaited || wait->object ? 0 : find_owner(reading, task);

    if (owner)
        set_owner(reading, wait, owner);
    if (awaited)
        wait->kind = WAIT_JOIN;
    else if (wait->kind == WAIT_MUTEX)
        awaited = find_first(&reading->addresses, memory_u64(reading->memory, owner + LOCK_OWNER));
    if (awaited)
        holder = (struct holder){ HOLDER_TASK, holder.id,
                                  .task = reading->tasks->list.items[awaited->task].address };
    wait_add_holder(wait, holder);
}

bool jlwaits_read(const struct inspection *inspection, const struct jltasks *tasks, uint64_t loop)
{
    struct reading reading = { inspection, inspection->target->memory, .tasks = tasks };
    struct task *listed = inspection->process->tasks.items;

    /* One that is ready to run waits for a thread. And any task may throw an exception in another.
     */
    for (size_t i = 0; i < tasks->list.count; i++) {
        const struct jltask *task = &tasks->list.items[i];

        VEC_PUSH(&reading.addresses, (struct entry){ task->address, i });
        VEC_PUSH(&reading.joined, (struct entry){ task->joiners, i });
        if (listed[i].thread)
            continue;
        VEC_PUSH(&reading.waiters, (struct entry){ task->queue, i });
        listed[i].wait = (struct wait){ WAIT_COND, .reach = REACH_JOB };
    }
    VEC_SORT(&reading.addresses, compare_entries);
    VEC_SORT(&reading.joined, compare_entries);
    VEC_SORT(&reading.waiters, compare_entries);

    bool is_whole = read_handles(&reading, loop);
    VEC_EACH (waiter, &reading.waiters)
        read_wait(&reading, &tasks->list.items[waiter->task], &listed[waiter->task].wait);
    VEC_FREE(&reading.addresses);
    VEC_FREE(&reading.joined);
    VEC_FREE(&reading.waiters);
    return is_whole;
}
