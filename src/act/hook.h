/* The user's --on-hang and --done-if commands. */
#pragma once

#include "act/responder.h"

/*
 * True if the command succeeded. If not, it says how the command of this `option` failed. The facts
 * go into the command's environment, since names from a job are not shell.
 */
bool hook_run(const struct responder *responder, const char *option, const char *command,
              const struct report *report, const struct finding *finding, enum action action);
