/* Most versions of Node that write a perf map also start a log in their working directory. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Whether this argument of Node's means that the user wants the log. */
bool v8log_is_asked_for(const char *argument);

/* The directory of the process's logs, which the caller owns. NULL: it has none, or wants them. */
char *v8log_find_unwanted(pid_t pid);

void v8log_remove(const char *directory, pid_t pid);
