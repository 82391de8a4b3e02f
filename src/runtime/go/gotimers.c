#include "runtime/go/gotimers.h"

#include <sys/param.h>

#include "base/text.h"
#include "wait/waiter.h"

#define MAX_PROCESSORS 4096
#define MAX_TIMERS 20000

/* Until 1.22. */
enum {
    STATUS_DELETED = 3,
    STATUS_REMOVED = 5,
    STATUS_MOVED_EARLIER = 7,
    STATUS_MOVED_LATER = 8,
};

/* Since 1.23. */
enum {
    STATE_STOPPED = 4
};

static bool has_states(const struct golayout *layout)
{
    return layout->offsets[TIMER_STATE] != GO_ABSENT;
}

/* A timer that is stopped or reset stays where it is, until the scheduler next tidies up. */
static duration time_left(const struct golayout *layout, uint64_t timer, duration now)
{
    uint32_t status = has_states(layout) ? 0 : (uint32_t)golayout_get(layout, timer, TIMER_STATUS);
    bool is_moved = status == STATUS_MOVED_EARLIER || status == STATUS_MOVED_LATER;
    duration when = (duration)golayout_get(layout, timer, is_moved ? TIMER_NEXT_WHEN : TIMER_WHEN);

    if (has_states(layout) ? golayout_get(layout, timer, TIMER_STATE) & STATE_STOPPED
                           : status >= STATUS_DELETED && status <= STATUS_REMOVED)
        return ENDLESS_WAIT;
    return MAX(MAX(when, 0) - now, 0);
}

/* The name of a closure's function, or NULL. */
static const char *name_closure(const struct golayout *layout, uint64_t closure)
{
    const struct goplace *code =
        gocode_place(layout->module, memory_u64(layout->module->memory, closure));

    return code ? code->frames[code->count - 1].function : NULL;
}

/* False if its firing would wake nothing of the application's. */
static bool find_waiter(const struct golayout *layout, const struct goroutines *all, uint64_t timer,
                        const char *function, uint64_t *g)
{
    /* The argument is an interface: a type, and then the pointer. */
    uint64_t argument = golayout_get(layout, timer + sizeof(uint64_t), TIMER_ARGUMENT);

    *g = 0;
    if (text_matches(function, "runtime.goroutineReady")) {
        *g = argument;
        return true;
    }
    if (text_matches(function, "time.sendTime")) {
        uint64_t receiver = golayout_get(layout, argument, CHANNEL_RECEIVERS);

        *g = golayout_get(layout, receiver, SUDOG_G);
        return receiver != 0;
    }
    if (text_matches(function, "runtime.netpoll*Deadline"))
        return all->awaits_io;
    if (text_matches(function, "time.goFunc"))
        return !text_matches(name_closure(layout, argument),
                             "net/http*.closeConnIfStillIdle-fm|net/http*.onIdleTimeout-fm");
    return !text_matches(function, "runtime.*scavenge*");
}

static bool add_timer(timer_vec *timers, const struct golayout *layout,
                      const struct goroutines *all, uint64_t timer, duration now)
{
    const char *function = name_closure(layout, golayout_get(layout, timer, TIMER_FUNCTION));
    uint64_t g;
    duration due = time_left(layout, timer, now);
    duration period = (duration)golayout_get(layout, timer, TIMER_PERIOD);

    if (function && due < ENDLESS_WAIT && find_waiter(layout, all, timer, function, &g))
        VEC_PUSH(timers,
                 (struct timer){ g ? golayout_get(layout, g, G_ID) : 0, due, MAX(period, 0) });
    return function;
}

bool gotimers_read(timer_vec *timers, const struct golayout *layout, const struct goroutines *all,
                   duration now)
{
    /* Since 1.23, a copy of its time follows each pointer. */
    uint64_t stride = has_states(layout) ? 2 : 1, room = MAX_TIMERS;
    struct goslice processors, heap;
    bool is_whole = true;

    if (!golayout_slice(layout, layout->processors, MAX_PROCESSORS, &processors))
        return false;
    for (uint64_t i = 0; i < processors.count; i++) {
        uint64_t p = golayout_item(layout, processors, i);

        if (!golayout_slice(layout, p + layout->offsets[P_TIMERS], room, &heap))
            return false;
        room -= heap.count;
        for (uint64_t n = 0; n < heap.count; n++)
            is_whole &=
                add_timer(timers, layout, all, golayout_item(layout, heap, n * stride), now);
    }
    return is_whole;
}
