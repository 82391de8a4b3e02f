/* Where the tables are that Go's linker leaves for the runtime. Stripping keeps them. */
#pragma once

#include "stack/code.h"

struct gomodule_format {
    uint32_t magic;
    unsigned types, function_data, type_links; /* words of moduledata */
    unsigned function_size;                    /* of _func, which ends in its flags and a count */
    unsigned call_size, call_name, call_site;  /* of inlinedCall */
};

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

/* Finds the program's tables. False if they are not there, or not in a known format. */
bool gomodule_read(struct gomodule *module, const struct target *target, struct catalog *catalog);
void gomodule_clear(struct gomodule *module);
