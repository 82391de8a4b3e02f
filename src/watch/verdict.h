/* When a job has been watched for long enough to give its verdict. */
#pragma once

#include "watch/watched.h"

/* Whether so many looks, since that time, are enough to have proved a deadlock. */
bool verdict_has_settled(unsigned looks, duration since);

/* Whether more looks could not change the verdict, within about the patience. */
bool verdict_is_reached(const struct watched *watched);
