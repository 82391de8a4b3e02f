/* Finding where a path leads without following a link that another user could have planted. */
#pragma once

#include <stdbool.h>

struct safe_path {
    int directory; /* held open, so that nothing above it can be swapped */
    char *path;    /* leads through that descriptor; ends in '/' for a directory */
    bool exposed;  /* another user can change what the last name is: follow nothing there */
};

/*
 * A path that ends in '/' has its last directory made if need be. False with errno, which is ELOOP
 * for a link that is not trusted. Call safe_path_clear() either way.
 */
bool safe_path_find(struct safe_path *result, const char *path);

/* The same, but if the last name is a link, the result is the link itself. */
bool safe_path_find_name(struct safe_path *result, const char *path);
void safe_path_clear(struct safe_path *result);
