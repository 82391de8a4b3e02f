/* Making a report fit for a public tracker. */
#pragma once

#include "base/labels.h"
#include "model/report.h"

/*
 * Drops arguments, the user, directories, and the files and addresses that threads wait on. The
 * host becomes "host1", "host2" and so on, by its index in `hosts`, so that reports still merge.
 */
void redact_report(struct report *report, struct labels *hosts);
