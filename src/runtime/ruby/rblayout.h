/* Where each version of Ruby keeps what is read. It takes no symbol but those that are exported. */
#pragma once

#include "runtime/runtime.h"

#define RUBY_PROGRAMS "ruby|ruby[0-9]*"
#define RUBY_LIBRARIES "libruby*"

/* Of the standard library, and of what is installed beside it. */
#define RUBY_FOLDERS "*/lib/ruby/*|*/lib64/ruby/*|/usr/share/ruby*"

/* Where a class has its name. */
enum rbnaming {
    NAMED_IN_TABLE,    /* its extension's table of variables has `__classpath__` */
    NAMED_IN_VARIABLE, /* that is the first of an array of variables */
    NAMED_IN_MEMBER,
};

/* Offsets and sizes, in bytes. */
struct rblayout {
    unsigned version; /* 304 for 3.4 */
    unsigned frame_size;
    unsigned context_fiber;    /* its thread follows */
    unsigned code_lines;       /* insns_info */
    unsigned line_size;        /* of one of its entries */
    unsigned embedded_text;    /* if it is 16, the length is in the flags */
    unsigned array_length_max; /* the mask of an embedded array's length */
    enum rbnaming naming;
    unsigned class_name;
    unsigned class_methods, extension_methods; /* one of them is 0 */
    unsigned singleton_flag;
    unsigned mutex_owner;   /* a thread or a fiber */
    unsigned embedded_data; /* the flag of a value that holds its C structure itself */
};

struct ruby {
    const struct target *target;
    struct memory *memory;
    struct catalog *catalog;
    const struct rblayout *layout; /* NULL for a version that is not known */
    uint64_t symbols;              /* see rbobject_id_name() */
    bool has_sought_symbols;
};

const struct mapping *ruby_find_code(const struct target *target);
void ruby_load(struct ruby *ruby, const struct inspection *inspection);
