/* The state of several jobs in Prometheus's text format, as the node exporter reads it. */
#pragma once

#include "render/status.h"

void prometheus_print(FILE *out, const struct status_summary *summary);
