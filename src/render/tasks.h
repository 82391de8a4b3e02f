/* A process's tasks as text. Those with one stack and wait are listed together. */
#pragma once

#include <stdio.h>

#include "model/snapshot.h"

/* Lists up to `limit` kinds of task, with their stacks. A task with no frames is left out. */
void tasks_print(FILE *out, const struct process *process, size_t limit);
