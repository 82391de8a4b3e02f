#include "sched/qstat_xml.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/vec.h"

char *qstat_xml_next(const char **xml, const char *name)
{
    AUTO_FREE char *opening = alloc_format("<%s", name), *closing = alloc_format("</%s>", name);

    for (const char *at = *xml; at && (at = strstr(at, opening));) {
        at += strlen(opening);

        const char *start = *at == '>' || *at == ' ' ? strchr(at, '>') : NULL;
        const char *end = start ? strstr(start, closing) : NULL;
        if (end) {
            *xml = end;
            return alloc_format("%.*s", (int)(end - start - 1), start + 1);
        }
    }
    return NULL;
}

char *qstat_xml_text(const char *xml, const char *name)
{
    static const struct {
        const char *entity;
        char letter;
    } escapes[] = {
        { "&lt;", '<' }, { "&gt;", '>' }, { "&amp;", '&' }, { "&quot;", '"' }, { "&apos;", '\'' }
    };
    char *text = qstat_xml_next(&xml, name), *to = text;

    for (const char *from = text; from && *from; to++) {
        size_t length = 1;
        char letter = *from;

        ARRAY_EACH (escape, escapes) {
            if (text_starts_with(from, escape->entity)) {
                letter = escape->letter;
                length = strlen(escape->entity);
            }
        }
        *to = letter;
        from += length;
    }
    if (to)
        *to = '\0';
    return text;
}
