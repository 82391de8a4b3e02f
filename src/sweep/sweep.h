/* One short visit to every job of a node. What it sees is kept for the next. */
#pragma once

#include "act/respond.h"
#include "render/render.h"
#include "render/status.h"
#include "sweep/select.h"
#include "watch/look.h"

struct sweep_settings {
    struct selection selection;
    const char *state_dir; /* NULL for the usual one */
    int keep;              /* so many reports */
    bool dry_run;          /* say what would be killed */
    bool no_opt_out;       /* jobs may not lengthen the patience or refuse the kill */
};

struct sweep_plan {
    const struct sweep_settings *sweep;
    struct watch_settings watch;
    struct act_settings act; /* `report` is a directory, or NULL for the usual one */
    enum format format;
};

/* Prints what is new as text, or the present state in any other format. */
enum status_code sweep_run(struct sweep_plan plan);
