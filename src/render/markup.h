/* Text in HTML and SVG. All that is not a literal of hangdog's own goes through here. */
#pragma once

#include <stdio.h>

/* Prints `open`, which is trusted; `text`, which stays text whatever it holds; and `close`. */
void markup_text(FILE *out, const char *open, const char *text, const char *close);
