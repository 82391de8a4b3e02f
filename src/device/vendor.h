/*
 * A maker of GPUs. Each has a program that tells what they do, which needs no library in hangdog
 * and can be abandoned. To add one, define it, declare it here and list it in asker.c.
 */
#pragma once

#include "device/readings.h"

struct vendor {
    const char *program;
    const char *control_file; /* whoever runs the program must be able to open it */

    /*
     * Takes the readings. `run` gives the output of the program with those arguments, which are
     * separated by spaces; or NULL if it failed. That output is untrusted, and is to be freed.
     */
    void (*read)(struct readings *readings, char *(*run)(void *context, const char *arguments),
                 void *context);
};

extern const struct vendor nvidia_vendor;
