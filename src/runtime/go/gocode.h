/* What a module's tables say of an address: functions, lines and the size of the frame. */
#pragma once

#include "runtime/go/gomodule.h"

#define GO_MAX_INLINED 32

/* The frames at one address: the inlined calls, innermost first, and then the function. */
struct goplace {
    uint64_t address;
    bool is_standard; /* all of them are of GOROOT */
    size_t count;
    struct frame frames[];
};

/* Learns where GOROOT was from the address of runtime.main. False if that is something else. */
bool gocode_find_root(struct gomodule *module, uint64_t main);

/* NULL outside Go's code. Its frames have no module or offset. It belongs to `module`. */
const struct goplace *gocode_place(struct gomodule *module, uint64_t address);

/* The name of the function that holds `address`, or NULL. It belongs to the catalog. */
const char *gocode_function(const struct gomodule *module, uint64_t address);

/* For struct compiler, with the module as its context. */
struct unwind_rule gocode_rule(void *module, const struct site *site);
