/*
 * A stack also holds the return addresses of calls that have long returned. A candidate is accepted
 * only if a fitting call instruction precedes it and the frames above it unwind.
 */
#pragma once

#include "stack/code.h"

#define SCAN_LIMIT (UINT64_C(128) * 1024)

/* Where a search of the stack that starts at `sp` must end. */
uint64_t candidate_scan_end(const struct code *code, uint64_t sp);

/* The word at `slot`, as a return address. */
uint64_t candidate_at(const struct code *code, uint64_t slot);

/* The call that returns to `address`. Sets `callee` for a direct one. */
enum call_site candidate_call(struct code *code, uint64_t address, uint64_t *callee);

/* Whether the tables lead on from here, by real return addresses, for as long as they can. */
bool candidate_unwinds(struct code *code, struct registers registers);
