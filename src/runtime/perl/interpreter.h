/* Finding the state of the Perl interpreter that a thread runs. */
#pragma once

#include "runtime/runtime.h"

#define PERL_PROGRAMS "perl|perl5*"
#define PERL_LIBRARIES "libperl.so*"

/* What is exported. A build with threads has an interpreter, and one without has the rest. */
struct perl_symbols {
    bool is_loaded;
    unsigned version; /* 36 for 5.36; 0 if it is not known */
    uint64_t interpreter;
    uint64_t operation, statement, stack_info, handler;
};

struct perl {
    struct memory *memory;
    unsigned version;
    bool has_threads;
    uint64_t operation, statement, stack_info; /* PL_op, PL_curcop and PL_curstackinfo */
};

enum {
    STACK_INFO_VALUES = 0,
    STACK_INFO_CONTEXTS = 8,
    STACK_INFO_PREVIOUS = 16,
    STACK_INFO_TOP = 32,
};

void perl_symbols_load(struct perl_symbols *symbols, const struct inspection *inspection);

/* False if the thread, whose stack pointer is `sp`, runs no Perl. */
bool perl_find(struct perl *perl, const struct perl_symbols *symbols,
               const struct inspection *inspection, uint64_t sp);
