/* Sets of process and thread ids: vectors in rising order, with no repeats. */
#pragma once

#include "model/report.h"

/* Turns any vector of ids into a set. */
void ids_sort(pid_vec *ids);
bool ids_contain(const pid_vec *ids, pid_t id);
int ids_compare(const pid_vec *a, const pid_vec *b);

enum ids_side {
    IDS_IN_JOB,
    IDS_OUTSIDE,
};

/* Those that hold what is waited for. The caller owns the result. */
pid_vec ids_of_holders(const holder_vec *holders, enum ids_side side, size_t most_of_a_set);
