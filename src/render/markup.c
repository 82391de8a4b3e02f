#include "render/markup.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

void markup_text(FILE *out, const char *open, const char *text, const char *close)
{
    AUTO_FREE char *clean = text_clean(text ?: "", TEXT_FOR_TERMINAL);

    fputs(open, out);
    for (const char *at = clean; *at; at++) {
        if (strchr("&<>\"'", *at))
            fprintf(out, "&#%d;", *at);
        else
            fputc(*at, out);
    }
    fputs(close, out);
}
