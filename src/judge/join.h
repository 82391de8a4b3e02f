/* One snapshot from those of a job's nodes, in which waits lead from node to node. */
#pragma once

#include "base/labels.h"
#include "model/report.h"

/* Whether they are the parts of one job under a scheduler, which has at most one script. */
bool join_is_of_sweeps(const struct report *parts, size_t count);

/*
 * Takes the processes out of the parts, which must share a catalog, and whose times must be
 * by one clock. The caller clears the result and the parts. It is not yet known to have all the
 * nodes.
 */
struct snapshot join_snapshots(struct report *parts, size_t count);

/* The form in which hosts are compared: with no domain, in lower case. The caller owns it. */
char *join_name_host(const char *host);

/*
 * Sets the scope's `has_all_nodes` and `unheard`, from the job's nodes and those that answered. One
 * that is only among the `unwatched` says that it has processes of the job, but gave no snapshot.
 */
void join_count_nodes(struct snapshot *whole, const struct labels *answered,
                      const struct labels *unwatched);
