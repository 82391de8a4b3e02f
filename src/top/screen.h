/* `top` at a terminal: the list of jobs, the keys, and the sheets that they call up. */
#pragma once

#include "top/display.h"

/* Redraws until the user quits, which gives true, or until `scout` has died. */
bool top_screen_run(struct display *display, struct view *view, pid_t scout);
