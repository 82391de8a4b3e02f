/* Who else can reach a piece of memory. */
#pragma once

#include "wait/waiter.h"

/* The job's processes that map, or could map, an address. */
struct sharers {
    struct holder_list *list; /* NULL for memory that is private to the waiter's process */
    bool are_all;             /* nobody else could ever touch it */
};

struct sharers shared_find(const struct waiter *waiter, uint64_t address);

/* The live thread, of the waiter's process or a sharer, that the waiter knows as `inner`; or 0. */
pid_t shared_find_thread(const struct waiter *waiter, const struct sharers *sharers, pid_t inner);
