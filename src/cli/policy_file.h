/* The site's policy file: see hangdog-policy(5). */
#pragma once

#include "cli/config_file.h"
#include "cli/config_paths.h"
#include "cli/options.h"

#define POLICY_FILE_USUAL config_path_of_policy

/*
 * Fills `site` from the file's entries, over the options' defaults and under those that were given.
 * Mistakes are added to the file's faults. With any, no policy warns or ends.
 */
void policy_file_apply(struct config_file *file, const struct options *options,
                       struct site_policy *site);

/* Reads the file that --config names into options->site, and says what is wrong with it. */
void policy_file_load(struct options *options);
