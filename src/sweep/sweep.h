/* One short visit to every job of a node. What it sees is kept for the next. */
#pragma once

#include "render/status.h"
#include "sweep/select.h"
#include "watch/watched.h"

struct sweep_settings {
    struct selection selection;
    const char *state_dir; /* NULL for the usual one */
    int keep;              /* so many reports */
    bool is_keep_given;
    bool only_reports; /* whatever the policy says, no owner is told and nothing is ended */
    bool keeps_ledger;
};

/*
 * Prints what is new as text, or the present state in any other format. `watch.act.report` is a
 * directory, or NULL for the usual one.
 */
enum exit_status sweep_run(const struct sweep_settings *settings, struct watch_settings watch,
                           enum format format);
