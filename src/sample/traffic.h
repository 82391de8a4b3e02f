/* Data that is moved by send, recv, splice and the like, which /proc/PID/io does not count. */
#pragma once

#include "model/snapshot.h"

/* After sample_job(): sets sample.progressed for each thread that is seen to have moved some. */
void traffic_sample(struct snapshot *snapshot);
