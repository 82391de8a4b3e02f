/* hooks.conf, which gives the schedulers' hooks their options: see hangdog-epilog(1). */
#pragma once

#include "cli/config_file.h"

/*
 * Appends the words of the setting called `wanted`. Mistakes are added to the file's faults, and
 * with any nothing is set: half of a line could be a --kill without its patience.
 */
void hook_settings_find(struct config_file *file, const char *wanted, string_vec *words);
