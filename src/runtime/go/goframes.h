/* The stacks of threads and goroutines, with Go's own names and lines. */
#pragma once

#include "runtime/go/gocode.h"
#include "stack/unwind.h"

/* Where a goroutine that is not running Go code left off. */
struct goposition {
    uint64_t pc, sp;
};

/* The results belong to the catalog. */
const struct stack *goframes_of_trace(struct gomodule *module, struct code *code,
                                      const struct trace *trace);
const struct stack *goframes_at(struct gomodule *module, struct code *code, struct goposition at);

/* Whether all the calls that led there are known to be in GOROOT. */
bool goframes_are_standard(struct gomodule *module, struct code *code, struct goposition at);

/* Where the goroutine's stack goes on, if the trace ends in a function that has left it; or 0. */
uint64_t goframes_find_left_stack(const struct stack *stack, const struct trace *trace);

/* The goroutine's frames from there outwards, or NULL. */
const struct stack *goframes_from(struct gomodule *module, struct code *code, uint64_t left);
