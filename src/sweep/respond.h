/* What a sweep does about a job's findings, each thing once: save, log, print, hook and kill. */
#pragma once

#include "sweep/visit.h"

/*
 * Whether a standing finding has yet to be printed, hooked or killed for, which takes a fresh look.
 */
bool respond_is_pending(struct visit *visit);

/* Call it straight after visit_examine(). */
void respond_to_findings(struct visit *visit);
