/* The variables of a call that HotSpot interprets. Compiled code keeps few, and not in one place.
 */
#pragma once

#include "runtime/jvm/walk.h"

/* For a frame's `locals`. A class that was compiled without -g gives only arg0, arg1 and so on. */
const char *variables_list_java(struct vm *vm, const struct java_call *call);
