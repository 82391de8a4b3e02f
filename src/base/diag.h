/* Messages on standard error. Names from the job are safe in them: every line is cleaned. */
#pragma once

/* Prints "hangdog: MESSAGE" in one write. A message names the object, the cause and the remedy. */
void diag_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints a message, and exits with the status given to diag_set_failure_status(). */
_Noreturn void diag_out_of_memory(void);

/* Each command has its own exit status for "hangdog itself failed". */
void diag_set_failure_status(int status);
