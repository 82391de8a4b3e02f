/* Mono.Unix.UnixSignal, through which C# code waits for signals. */
#pragma once

#include "sample/target.h"

/* A bit for each signal that the application has asked for. */
uint64_t mono_application_signals(const struct target *target);
