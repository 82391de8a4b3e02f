/* The finding for a process that died of a fault. */
#pragma once

#include "model/report.h"

/* The snapshot's event is the crash, and it has the thread that the event names. */
struct finding crash_finding(const struct snapshot *snapshot);
