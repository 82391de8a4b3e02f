/* The names of programs outside the job, as ps(1) gives them. */
#pragma once

#include "wait/open_files.h"

/* Gives each such holder that has an id its `program`. */
void outsider_name_holders(const struct open_files *files, struct wait *wait);

/* In the catalog: the name that all of the user's processes have; or NULL. */
const char *outsider_find_only_program(struct open_files *files, uid_t user);
