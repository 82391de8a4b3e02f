/* What to do about each kind of hang. */
#pragma once

#include "model/report.h"

/* `kind` must be that of a hang, not of an event. */
const char *advice_for(enum finding_kind kind);
