/* The tables that Go's linker leaves for the runtime, which stripping keeps: functions and lines.
 */
#pragma once

#include "stack/code.h"

#define GO_MAX_INLINED 32

struct gomodule {
    struct memory *memory;
    struct catalog *catalog;
    const struct gomodule_format *format;
    unsigned quantum; /* the unit of the tables' steps through the code */
    uint64_t names, units, files, values, functions, index, function_count, function_data;
    uint64_t text, text_end, data, data_end, bss, bss_end;
    uint64_t types, type_links, type_link_count;
    char *root;   /* "GOROOT/src/" as it was for the build; "" after -trimpath */
    void *places; /* a tsearch tree */
};

/* The frames at one address: the inlined calls, innermost first, and then the function. */
struct goplace {
    uint64_t address;
    bool is_standard; /* all of them are of GOROOT */
    size_t count;
    struct frame frames[];
};

/* Finds the program's tables. False if they are not there, or not in a known format. */
bool gomodule_read(struct gomodule *module, const struct target *target, struct catalog *catalog);
void gomodule_clear(struct gomodule *module);

/* Learns where GOROOT was from the address of runtime.main. False if that is something else. */
bool gomodule_find_root(struct gomodule *module, uint64_t main);

/* NULL outside Go's code. Its frames have no module or offset. It belongs to `module`. */
const struct goplace *gomodule_place(struct gomodule *module, uint64_t address);

/* The name of the function that holds `address`, or NULL. It belongs to the catalog. */
const char *gomodule_function(const struct gomodule *module, uint64_t address);

/* For struct compiler, with the module as its context. */
struct rule gomodule_rule(void *module, const struct site *site);
