#include "report/line.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

__attribute__((format(printf, 1, 0))) static char *format_clean(const char *format,
                                                                va_list arguments)
{
    struct text text;

    vfprintf(text_begin(&text), format, arguments);
    AUTO_FREE char *bytes = text_end(&text);
    return text_clean(bytes, TEXT_FOR_TERMINAL);
}

void line_print(FILE *out, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    AUTO_FREE char *line = format_clean(format, arguments);
    va_end(arguments);
    fprintf(out, "%s\n", line);
}

void line_wrap(FILE *out, const char *lead, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    AUTO_FREE char *prose = format_clean(format, arguments);
    va_end(arguments);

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
