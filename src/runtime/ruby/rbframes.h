/* The calls of a Ruby thread, as Thread#backtrace gives them since 3.4. */
#pragma once

#include "runtime/ruby/rbobject.h"

#define RB_MAX_CALLS (STACK_MAX_FRAMES * 3 / 4) /* the rest is for the native frames */

/* Of the fiber that a thread runs. Values grow up from `stack`, and calls down from `end`. */
struct rbcontext {
    uint64_t stack, end;
    uint64_t call; /* the innermost */
    uint64_t fiber, thread;
};

/* The start of an rb_control_frame_t. */
struct rbcall {
    uint64_t pc, sp, code, self, environment;
};

struct rbcalls {
    struct frame frames[RB_MAX_CALLS];
    size_t count;
    bool truncated;
    unsigned clause_line; /* in a `rescue` or `ensure` of the next call, which is shown there */
};

/* False if the thread, whose stack pointer is `sp`, runs no Ruby that is known. */
bool rbcontext_find(struct rbcontext *context, const struct ruby *ruby, uint64_t sp);

/* False if any of them is not laid out as expected. */
bool rbframes_read(struct rbcalls *calls, struct ruby *ruby, const struct rbcontext *context);

/* "Thread::Queue#pop", in the catalog; NULL unless the call is of a method in C, or built in. */
const char *rbframes_name_built_in(struct ruby *ruby, const struct rbcall *call);

/* The function and file of compiled code, which has neither if that is none. */
struct frame rbframes_describe(const struct ruby *ruby, uint64_t code);
