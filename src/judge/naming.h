/* What a thread or a process is called in a sentence. */
#pragma once

#include <stdio.h>

#include "judge/party.h"

enum naming {
    NAMING_PLAIN, /* an id appears only where the name alone could mean another */
    NAMING_FULL,
};

/* `mono`, `rank 3`, `thread "collector" of mono` or `the thread in debit`. */
void naming_party(FILE *out, const struct wait_graph *graph, struct party party,
                  enum naming naming);

/* The same as seen from a thread of that process, which then needs no mention. */
void naming_party_from(FILE *out, const struct wait_graph *graph, struct party party,
                       const struct process *from, enum naming naming);

/* In full, and without regard to the rest of the job: `thread 4104 of rank 3 (4100)`. */
void naming_thread_of(FILE *out, struct party party);
