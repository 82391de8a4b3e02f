/* One page that needs nothing beside it, to be mailed or attached to a bug report. */
#pragma once

#include <stdio.h>

#include "render/digest.h"

void html_print(FILE *out, const struct digest *digest);

/* Begins any page, up to its <body>. */
void html_print_head(FILE *out, const char *title);
