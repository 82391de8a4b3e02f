/* A policy's lists of shell patterns. One that could match nothing would leave jobs unprotected. */
#pragma once

#include "model/site_policy.h"

/* Adds those of a setting's value. Returns NULL, or what is wrong, which the caller owns. */
char *patterns_add(string_vec *patterns, enum job_label label, const string_vec *words);
