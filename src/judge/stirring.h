/* The line of evidence that names what still stirs beside stuck work. */
#pragma once

#include "judge/party.h"

/* The caller owns it. */
char *stirring_describe(const struct wait_graph *graph);
