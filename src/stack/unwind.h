/* From a thread's registers to its stack. */
#pragma once

#include "stack/code.h"

struct step {
    struct site *site;
    bool guessed;
    struct registers registers; /* as far as they are known in this frame */
};

/* A stack before it has names. */
struct trace {
    struct step steps[STACK_MAX_FRAMES];
    size_t count;
    bool complete, truncated;
    bool lacked_registers; /* with all of them, it would have needed fewer guesses */
};

/* It reads only the stack and the tables, so that the thread has little time to move. */
void unwind_trace(struct code *code, struct registers registers, struct trace *trace);

/* Where a runtime has recorded that a frame is. */
struct position {
    uint64_t pc, sp, fp;
};

void unwind_trace_from(struct code *code, struct position start, struct trace *trace);

/* One frame for each step. The result belongs to the catalog. */
const struct stack *unwind_name(struct code *code, const struct trace *trace);
