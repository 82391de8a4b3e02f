#include "render/line.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"

#define ERASE_LINE "\r\033[K"

/* Set at the start, since a watcher's own streams are pipes to its parent. */
static struct {
    bool has_colour, has_progress, in_progress;
} terminal;

void line_init(void)
{
    const char *no_colour = getenv("NO_COLOR");
    bool is_capable = !text_matches(getenv("TERM") ?: "dumb", "dumb|unknown");

    terminal.has_colour = is_capable && !(no_colour && *no_colour) && isatty(STDOUT_FILENO);
    terminal.has_progress = is_capable && isatty(STDERR_FILENO);
}

/* It frees `bytes`. */
static char *take_clean(char *bytes)
{
    AUTO_FREE char *taken = bytes;

    return text_clean(taken, TEXT_FOR_TERMINAL);
}

void line_print(FILE *out, const char *format, ...)
{
    AUTO_FREE char *line = take_clean(ALLOC_FORMAT_OWN(format));

    fprintf(out, "%s\n", line);
}

void line_stress(FILE *out, enum tone tone, const char *format, ...)
{
    static const char *const codes[] = {
        [TONE_STRONG] = "1", [TONE_GOOD] = "1;32", [TONE_DOUBT] = "1;33", [TONE_BAD] = "1;31"
    };
    AUTO_FREE char *line = take_clean(ALLOC_FORMAT_OWN(format));

    if (out == stdout && terminal.has_colour)
        fprintf(out, "\033[%sm%s\033[m\n", codes[tone], line);
    else
        fprintf(out, "%s\n", line);
}

void line_progress(const char *format, ...)
{
    if (!terminal.has_progress)
        return;
    AUTO_FREE char *line = take_clean(ALLOC_FORMAT_OWN(format));

    fprintf(stderr, ERASE_LINE "%s\r", line);
    terminal.in_progress = true;
}

void line_end_progress(void)
{
    if (terminal.in_progress)
        fputs(ERASE_LINE, stderr);
    terminal.in_progress = false;
}

void line_wrap(FILE *out, const char *lead, const char *format, ...)
{
    AUTO_FREE char *prose = take_clean(ALLOC_FORMAT_OWN(format));

    size_t indent = strlen(lead), column = indent;
    fputs(lead, out);
    for (char *rest = prose; rest;) {
        const char *word = strsep(&rest, " ");
        size_t width = mbstowcs(NULL, word, 0);

        if (column > indent && column + 1 + width > LINE_WIDTH) {
            fprintf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (column > indent) {
            fputc(' ', out);
            column++;
        }
        fputs(word, out);
        column += width;
    }
    fputc('\n', out);
}

void line_markup(FILE *out, const char *open, const char *text, const char *close)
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

void line_json(FILE *out, const char *open, const char *text, const char *close)
{
    AUTO_FREE char *clean = text_clean(text, TEXT_FOR_TERMINAL);

    fprintf(out, "%s\"", open);
    for (const char *at = clean; *at; at++) {
        if (strchr("\"\\<", *at))
            fprintf(out, "\\u%04x", (unsigned)*at);
        else
            fputc(*at, out);
    }
    fprintf(out, "\"%s", close);
}
