/* What is left to see of a child that died before its time. */
#pragma once

#include "runtime/runtime.h"

/* Sets the process's `lost_child` if it has yet to reap one that failed or was killed. */
void lost_child_find(const struct inspection *inspection);

/* Sets it on a runtime's word, unless it is set. 0 stands for what is not known. */
void lost_child_note(const struct inspection *inspection, pid_t pid, int status);
