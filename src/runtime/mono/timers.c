#include "runtime/mono/timers.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/mono/layout.h"
#include "runtime/mono/object.h"
#include "sample/clock.h"

#define TICK 100 /* nanoseconds */
#define MAX_TIMERS 4096
#define MAX_MILLISECONDS INT64_C(0xffffffff)

#define HTTP_SCHEDULER "System.Net.ServicePointScheduler/"
#define BUILDER_TASK 16 /* in AsyncTaskMethodBuilder */
#define MAX_LINKS 10

static bool find_scheduler(struct memory *memory, uint64_t vtable, void *scheduler)
{
    uint64_t class = memory_u64(memory, vtable + VTABLE_CLASS);
    uint64_t outer = memory_u64(memory, class + CLASS_OUTER);

    return outer && mono_string_is(memory, class + CLASS_NAME, "Scheduler") &&
           mono_string_is(memory, outer + CLASS_NAME, "Timer") &&
           mono_string_is(memory, outer + CLASS_NAMESPACE, "System.Threading") &&
           mono_read_static(memory, vtable, "instance", scheduler);
}

/* Dispose() only marks a timer. The scheduler sleeps on until it would have been due. */
static bool is_cancelled(struct memory *memory, uint64_t timer)
{
    uint64_t flag;

    return mono_read_field(memory, timer, "is_dead", &flag) && (uint8_t)flag;
}

/* Any call between domains starts a timer that renews leases for as long as the process lives. */
static bool is_runtimes_own(struct memory *memory, uint64_t timer)
{
    uint64_t callback, method;

    return mono_read_field(memory, timer, "callback", &callback) &&
           mono_read_field(memory, callback, "method", &method) &&
           mono_string_is(memory, memory_u64(memory, method + METHOD_CLASS) + CLASS_NAMESPACE,
                          "System.Runtime.Remoting.Lifetime");
}

/* A task's continuation may be a list, in which those that were withdrawn leave gaps. */
static bool find_continuation(struct memory *memory, uint64_t task, uint64_t *next)
{
    uint64_t items, size;

    if (!mono_read_field(memory, task, "m_continuationObject", next))
        return false;
    if (!*next || !mono_read_field(memory, *next, "_items", &items) ||
        !mono_read_field(memory, *next, "_size", &size))
        return true;
    *next = 0;
    for (uint64_t i = 0; i < MIN((uint32_t)size, MAX_TIMERS); i++) {
        uint64_t item = memory_item(memory, items + ARRAY_ITEMS, i);

        if (item && *next) {
            *next = 0;
            return false;
        }
        *next = item ?: *next;
    }
    return true;
}

/*
 * Whether it is a Task.Delay that nothing awaits any more, or that only closes idle HTTP
 * connections. A request's own timeout goes through the same WaitAsync, and then elsewhere.
 * Read: Mono's ServicePointScheduler.cs.
 */
static bool is_idle_delay(struct memory *memory, uint64_t timer)
{
    uint64_t link, machine;

    if (!mono_read_field(memory, timer, "state", &link) || !link ||
        !mono_string_is(memory, mono_class_of(memory, link) + CLASS_NAME, "DelayPromise"))
        return false;
    for (int i = 0; i < MAX_LINKS; i++) {
        uint64_t next = 0;

        if (find_continuation(memory, link, &next) && !next)
            return true;
        if (mono_read_field(memory, link, "m_stateMachine", &machine)) {
            uint64_t class = mono_class_of(memory, machine);
            AUTO_FREE char *method = mono_class_name(memory, class);

            if (!text_matches(method, HTTP_SCHEDULER "<WaitAsync>*"))
                return text_matches(method, HTTP_SCHEDULER "<RunScheduler>*");

            /* As mcs and csc name it. */
            uint32_t builder =
                mono_field(memory, class, "$builder") ?: mono_field(memory, class, "<>t__builder");
            next = builder ? memory_u64(memory, machine + builder + BUILDER_TASK) : 0;
        }
        if (!next && !mono_read_field(memory, link, "m_target", &next))
            return false;
        link = next;
    }
    return false;
}

/* A loop around Task.Delay makes a new timer each time, and so keeps the scheduler ticking. */
static bool add_timer(struct memory *memory, uint64_t object, duration now, duration ticking,
                      timer_vec *timers)
{
    uint64_t next_run, delay, period;

    if (!mono_read_field(memory, object, "next_run", &next_run) ||
        !mono_read_field(memory, object, "due_time_ms", &delay) ||
        !mono_read_field(memory, object, "period_ms", &period))
        return false;
    if (next_run >= INT64_MAX / TICK || delay > MAX_MILLISECONDS || is_cancelled(memory, object) ||
        is_runtimes_own(memory, object) || is_idle_delay(memory, object))
        return true;

    struct timer timer = {
        .due = MAX((duration)next_run * TICK - now, 0),
        .period = period <= MAX_MILLISECONDS ? (duration)period * MILLISECOND : 0,
    };
    if (!timer.period && (duration)delay * MILLISECOND < 2 * ticking)
        timer.period = ticking;
    VEC_PUSH(timers, timer);
    return true;
}

static bool read_scheduler(const struct mono_vm *vm, uint64_t scheduler, duration ticking,
                           timer_vec *timers)
{
    struct memory *memory = vm->memory;
    duration now = clock_read(vm->inspection->target, CLOCK_MONOTONIC);
    uint64_t list, items, size;

    if (!mono_read_field(memory, scheduler, "list", &list) ||
        !mono_read_field(memory, list, "_items", &items) ||
        !mono_read_field(memory, list, "_size", &size))
        return false;

    uint32_t count = (uint32_t)size;
    for (uint64_t i = 0; i < MIN(count, MAX_TIMERS); i++) {
        uint64_t timer = memory_item(memory, items + ARRAY_ITEMS, i);

        if (!add_timer(memory, timer, now, ticking, timers))
            return false;
    }
    return count <= MAX_TIMERS;
}

/* Each domain that has used a timer has a scheduler, and each of those a thread. */
bool mono_read_timers(const struct mono_vm *vm, timer_vec *timers)
{
    size_t unread = 0;
    duration ticking = 0;

    VEC_EACH (known, &vm->threads) {
        if (mono_string_is(vm->memory, known->name, MONO_SCHEDULER_NAME)) {
            unread++;
            ticking = MAX(ticking, known->thread->history.period);
        }
    }
    for (size_t i = 0; unread > 0 && i < vm->domains.count; i++) {
        uint64_t scheduler = 0;

        if (mono_each_vtable(vm->memory, vm->domains.items[i], find_scheduler, &scheduler) &&
            read_scheduler(vm, scheduler, ticking, timers))
            unread--;
    }
    return unread == 0;
}
