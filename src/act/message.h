/* The words in which a job's owner is told. A job's text is cleaned in all of them. */
#pragma once

#include "act/letter.h"

#define MESSAGE_KEPT "is kept"

/* The caller owns each result. */

/* For the job's output: whole lines, each marked as hangdog's. */
char *message_for_output(const struct letter *letter);

/* One line, for the scheduler's record. */
char *message_for_record(const struct letter *letter);

/* With its headers, for letters that message_compare() has sorted. */
char *message_for_mail(const struct letter *letters, size_t count, const char *address);

/* Puts those together that say the same of their jobs, the gravest first, and then goes by id. */
int message_compare(const struct letter *a, const struct letter *b);

/* One line, on a job that its scheduler kills. The path may be NULL. */
char *message_of_termination(const struct responder *responder, const struct report *report,
                             const char *report_path);
