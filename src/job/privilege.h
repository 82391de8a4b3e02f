/* Giving up privilege. */
#pragma once

#include <stdbool.h>

/*
 * If this process is root and the one whose /proc `status` file is given is not, takes on that
 * one's user and groups, with no capabilities. False if that failed: the caller must then not go
 * on.
 */
bool privilege_become_owner(const char *status);
