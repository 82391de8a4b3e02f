/* A job's GPUs, as a report shows them. */
#pragma once

#include "model/snapshot.h"

/* Each once, with its latest reading, by host and index. The caller frees the vector. */
device_vec job_devices_list(const struct snapshot *snapshot);

/* Whether any of its processes has one open. */
bool job_devices_are_open(const struct snapshot *snapshot);
