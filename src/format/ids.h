/* Sets of process and thread ids: vectors in rising order, with no repeats. */
#pragma once

#include "model/report.h"

/* Turns any vector of ids into a set. */
void ids_sort(pid_vec *ids);
bool ids_contain(const pid_vec *ids, pid_t id);
int ids_compare(const pid_vec *a, const pid_vec *b);
void ids_clear(pid_vec *ids);

/* Those in the job that hold what is waited for, and those outside it. The caller owns both. */
pid_vec ids_of_holders(const struct wait *wait);
pid_vec ids_of_outside_holders(const struct wait *wait);
