/* Who else can reach a piece of memory. */
#pragma once

#include "wait/waiter.h"

/*
 * Lists the job's processes that map, or could map, the waiter's `address`, its own first. Returns
 * whether they are all that could ever touch it.
 */
bool shared_list(const struct waiter *waiter, uint64_t address, pid_vec *sharers);
