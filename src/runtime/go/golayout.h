/* Where the runtime keeps things, from the descriptions of its types that every program holds. */
#pragma once

#include "runtime/go/gocode.h"

#define GO_ABSENT UINT64_MAX
#define MAIN_GOROUTINE 1

enum gofield {
    G_M,
    G_SP,
    G_PC,
    G_SELF,
    G_SYSCALL_SP,
    G_SYSCALL_PC,
    G_STATUS,
    G_ID,
    G_REASON,
    G_START,
    G_WAITING,
    M_TID,
    P_CACHE,
    P_CACHE_BUFFER,
    P_TIMERS,
    SUDOG_G,
    SUDOG_NEXT,
    SUDOG_CHANNEL,
    CHANNEL_TYPE,
    CHANNEL_RECEIVERS,
    TIMER_WHEN,
    TIMER_PERIOD,
    TIMER_FUNCTION,
    TIMER_ARGUMENT,

    /* The rest may be GO_ABSENT: timers have had the first two until 1.22, and the third since. */
    TIMER_STATUS,
    TIMER_NEXT_WHEN,
    TIMER_STATE,
    G_TURNS, /* a byte that counts how often it has stopped running */
    GO_FIELDS,
};

struct goslice {
    uint64_t items, count, capacity;
};

struct golayout {
    struct gomodule *module;
    uint64_t offsets[GO_FIELDS];
    uint64_t goroutines, processors; /* the addresses of the slices allgs and allp */
    uint64_t reasons;                /* the address of the array waitReasonStrings */
};

/* False if any of it is missing. */
bool golayout_read(struct golayout *layout, struct gomodule *module);

/* The word that starts at a field of `object`, or 0. */
uint64_t golayout_get(const struct golayout *layout, uint64_t object, enum gofield field);

/* False unless it can be read, and has at most `limit` items. */
bool golayout_slice(const struct golayout *layout, uint64_t address, uint64_t limit,
                    struct goslice *slice);

/* Item `index` of a slice of pointers, or 0. */
uint64_t golayout_item(const struct golayout *layout, struct goslice slice, uint64_t index);

/* The caller owns these two. NULL: it cannot be read. */
char *golayout_type_name(const struct golayout *layout, uint64_t type);
char *golayout_reason(const struct golayout *layout, uint8_t reason);
