/* What earlier releases wrote, rewritten as today's format. No other file knows the old ones. */
#pragma once

#include <cJSON.h>

/* Each takes format 1. What makes no sense is left for the reader to refuse. */
void upgrade_snapshot(cJSON *json);
void upgrade_state(cJSON *json);
