/* Which reports to show. */
#pragma once

#include "model/report.h"

/* A zero member lets everything through. */
struct filter {
    time_t since, until;
    string_vec users, jobs, kinds;
};

/* Also drops the findings of other kinds. */
bool filter_apply(const struct filter *filter, struct report *report);
