#include "device/columns.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

#define BLANKS " \t"
#define MAX_CELLS 256

static void split(struct columns *columns, char *line, bool has_commas)
{
    columns->cells.count = 0;
    for (char *cell;
         columns->cells.count < MAX_CELLS && (cell = strsep(&line, has_commas ? "," : BLANKS));) {
        if (*cell || has_commas)
            VEC_PUSH(&columns->cells, text_trim(cell));
    }
}

static bool take_headings(struct columns *columns)
{
    bool is_marked = false;

    VEC_EACH (cell, &columns->cells)
        is_marked |= text_matches(*cell, columns->heading);
    if (!is_marked)
        return false;
    columns->headings.count = 0;
    VEC_EACH (cell, &columns->cells) {
        (*cell)[strcspn(*cell, BLANKS "[")] = '\0';
        VEC_PUSH(&columns->headings, *cell);
    }
    return true;
}

static bool fits_headings(const struct columns *columns)
{
    size_t count = columns->headings.count;

    if (count == 0 || columns->cells.count < count)
        return false;
    return columns->cells.count == count ||
           (columns->last && text_matches(columns->headings.items[count - 1], columns->last));
}

bool columns_next(struct columns *columns)
{
    for (char *line; (line = strsep(&columns->rest, "\r\n"));) {
        bool is_comment = line[strspn(line, BLANKS)] == '#';

        line += strspn(line, BLANKS "#");
        if (!is_comment && columns->headings.count) {
            split(columns, line, columns->has_commas);
            if (fits_headings(columns))
                return true;
            continue;
        }

        bool has_commas = strchr(line, ',');
        split(columns, line, has_commas);
        if (take_headings(columns))
            columns->has_commas = has_commas;
    }
    return false;
}

const char *columns_text(const struct columns *columns, const char *patterns)
{
    for (size_t i = 0; i < columns->headings.count; i++) {
        if (text_matches(columns->headings.items[i], patterns))
            return columns->cells.items[i];
    }
    return "";
}

/* "127.78", or "99 %". Not "-", "[N/A]" or "[Unknown Error]". */
static int parse_number(const char *cell, int limit)
{
    size_t digits = strspn(cell, "0123456789");
    const char *end = cell + digits;
    bool rounds_up = *end == '.' && end[1] >= '5' && isdigit((unsigned char)end[1]);

    if (*end == '.')
        end += 1 + strspn(end + 1, "0123456789");
    if (digits == 0 || digits > 9 || (*end && *end != ' '))
        return DEVICE_UNREAD;

    int number = text_count(cell) + rounds_up;
    return number <= limit ? number : DEVICE_UNREAD;
}

int columns_number(const struct columns *columns, const char *patterns, int limit)
{
    int most = DEVICE_UNREAD;

    for (size_t i = 0; i < columns->headings.count; i++) {
        if (text_matches(columns->headings.items[i], patterns))
            most = MAX(most, parse_number(columns->cells.items[i], limit));
    }
    return most;
}

void columns_clear(struct columns *columns)
{
    VEC_FREE(&columns->headings);
    VEC_FREE(&columns->cells);
}
