/* The thread or task that a finding is about, and its wait in the user's terms. */
#pragma once

#include "judge/cause.h"

struct subject {
    size_t vertex;
    struct party party;
    const struct task *task; /* if that says more than the idle thread that would run it */
    const struct wait *wait;
    const struct stack *stack;
    const struct frame *own; /* the user's innermost, or NULL */
    char *call;              /* the library call under that, or NULL */
    bool is_client;          /* it waits for a helper process, which is not worth naming */
};

struct subject subject_at(const struct wait_graph *graph, size_t vertex);

/* `first` is the first place that the finding blames, or NULL. */
struct subject subject_of(const struct wait_graph *graph, const struct cause *cause,
                          const struct place *first);

/* Whether it waits for something in memory that has no known owner, as a queue or an event is. */
bool subject_awaits_wakening(const struct subject *subject);

void subject_clear(struct subject *subject);
