/* A finding's wait-for graph as an SVG picture, for the page's style sheet to colour. */
#pragma once

#include <stdio.h>

#include "render/wait_diagram.h"

void drawing_print(FILE *out, const struct wait_diagram *diagram);
