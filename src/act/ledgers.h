/* Reading ledgers, each with the older files that its rotation has left beside it. */
#pragma once

#include "render/waste.h"

enum ledger_source {
    LEDGER_NAMED,   /* by the user, so that it or an older file of it must be there */
    LEDGER_OF_SITE, /* there is no file until a job has hung */
    LEDGER_QUIETLY, /* the same, and nothing is said of its faults */
};

/* "-" is standard input. False if some file could not be read to its end. */
bool ledgers_read(struct waste *waste, const char *path, enum ledger_source source);
