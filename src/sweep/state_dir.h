/* The files in which sweeps remember jobs: one for each, named for the boot and the job's root. */
#pragma once

#include "format/state.h"
#include "watch/watched.h"

/*
 * Fills the state, and gives a new watch its history, findings and actions. False if there is
 * nothing to load; a damaged file is then set aside, with a warning.
 */
bool state_dir_load(const char *directory, struct sweep_state *state, struct watched *watched);

/* False with errno. */
bool state_dir_save(const char *directory, const struct sweep_state *state,
                    const struct watched *watched);

/* Removes the files of jobs that have ended. */
void state_dir_prune(const char *directory);
