/* The user's blocks and methods that a gem's thread could call. */
#pragma once

#include "runtime/callback.h"

extern const struct callback_reader ruby_callbacks;
