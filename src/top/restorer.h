/*
 * Giving the terminal back when `top` dies. A signal's handler does that before the shell learns of
 * the death. After SIGKILL, which has no handler, a child does.
 */
#pragma once

#include <stdbool.h>
#include <termios.h>

/* `leave` undoes all that has been written, and `before` are the modes to go back to. */
void restorer_install(const char *leave, const struct termios *before);

/* Says whether `top` has the terminal just now. Call it after taking it, and after leaving it. */
void restorer_arm(bool is_armed);
