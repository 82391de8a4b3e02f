/* Finding and opening the ELF file behind a module. Never a newer file of the same name. */
#pragma once

#include "stack/image.h"
#include "stack/symbols.h"

/* The files that have been opened. Processes that load the same file share one entry. */
struct library {
    bool closed;            /* open no more: an earlier worker is still stuck on one */
    const char *debuginfod; /* the servers to ask for debug files, or NULL for none */
    const char *debug_dir;  /* one more place for the files of a saved report, or NULL */
    VEC(struct symbols *) files;
    void *shared_sites; /* a tsearch tree: what code.c has worked out for all those processes */
};

void library_clear(struct library *library);

/* Each result belongs to the library, and is NULL if there is no such file. */
struct symbols *library_for_image(struct library *library, const struct target *target,
                                  struct image *image);

/* Takes over `fd`, which may be -1, as the module's file. */
struct symbols *library_add(struct library *library, const struct module *module, int fd);

/* One that is open already or else, for a saved report, one on this machine with its build id. */
struct symbols *library_for_module(struct library *library, const struct module *module);
