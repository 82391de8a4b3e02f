/* Storing reports from the watcher, which must not wait for ever on a dead file server. */
#pragma once

#include "model/report.h"

#define SAVE_LIMIT (20 * SECOND)

/* As report_file_write() and report_file_append(). They fail with ETIMEDOUT after SAVE_LIMIT. */
char *save_report(const struct report *report, const char *path);
bool save_append(const struct report *report, const char *path);
