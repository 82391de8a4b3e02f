/* The list of communicators that a library of collectives keeps. All of it is untrusted. */
#pragma once

#include "model/device.h"
#include "runtime/gpu/vendor.h"
#include "sample/memory.h"
#include "stack/symbols.h"

#define REGISTRY_MAX_COMMUNICATORS 4096

struct registry {
    uint64_t list, length; /* the addresses of those variables */
    uint64_t offsets[MEMBERS];
};

/* From a file's symbols and DWARF, with addresses as the file counts. False if it lacks any. */
bool registry_find(struct symbols *symbols, const struct registry_names *names,
                   struct registry *registry);

/* Appends those that are whole and make sense, by id and rank. */
void registry_read(struct memory *memory, const struct registry *registry,
                   const struct registry_names *names, communicator_vec *communicators);
