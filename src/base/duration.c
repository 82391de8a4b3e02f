#include "base/duration.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "base/vec.h"

#define DIGITS "0123456789"
#define EXPECTED "expected a number with ms, s, m, h or d, or H:M:S"

static const struct unit {
    const char *name;
    duration length;
} units[] = {
    { "", SECOND },  { "ms", MILLISECOND }, { "s", SECOND }, { "sec", SECOND },
    { "m", MINUTE }, { "min", MINUTE },     { "h", HOUR },   { "d", DAY },
};

static duration read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return duration_from_timespec(now);
}

duration duration_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

duration duration_since_epoch(void)
{
    return read_clock(CLOCK_REALTIME);
}

static const char *skip_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

/* Plain decimals only: strtod alone would take "inf", "0x10" and "1e3". */
static bool read_number(const char **text, double *number)
{
    size_t whole = strspn(*text, DIGITS);
    size_t length = whole + ((*text)[whole] == '.' ? 1 + strspn(*text + whole + 1, DIGITS) : 0);
    char *end;

    *number = strtod(*text, &end);
    bool plain = length > 0 && end == *text + length;
    *text = end;
    return plain;
}

static const char *parse_clock(const char *text, double *length)
{
    int fields = 0;

    *length = 0;
    do {
        double field;
        if (!read_number(&text, &field))
            return EXPECTED;
        *length = *length * 60 + field * SECOND;
        fields++;
    } while (*text == ':' && *++text);

    if (*skip_spaces(text) || text[-1] == ':' || fields > 3)
        return EXPECTED;
    return fields == 3 ? NULL : "schedulers disagree on what A:B means; write H:M:S, or use a unit";
}

static const char *parse_with_unit(const char *text, double *length)
{
    if (!read_number(&text, length))
        return *length < 0 ? "it must not be negative" : EXPECTED;
    if (*text == ',')
        return "write decimals with a point, and no thousands separator";

    text = skip_spaces(text);
    ARRAY_EACH (unit, units) {
        size_t size = strlen(unit->name);
        if (strncasecmp(text, unit->name, size) == 0 && !*skip_spaces(text + size)) {
            *length *= (double)unit->length;
            return NULL;
        }
    }
    return EXPECTED;
}

const char *duration_parse(const char *text, duration *result)
{
    double length;

    text = skip_spaces(text);
    const char *fault = (strchr(text, ':') ? parse_clock : parse_with_unit)(text, &length);
    if (fault)
        return fault;
    if (length > (double)DURATION_MAX)
        return "it is longer than the limit of 3650d";
    *result = (duration)(length + 0.5);
    return NULL;
}

static void format_pair(struct duration_text *out, int64_t major, const char *major_unit,
                        int64_t minor, const char *minor_unit)
{
    size_t used =
        (size_t)snprintf(out->text, sizeof out->text, "%" PRId64 " %s", major, major_unit);
    if (minor > 0)
        snprintf(out->text + used, sizeof out->text - used, " %" PRId64 " %s", minor, minor_unit);
}

struct duration_text duration_format(duration length)
{
    struct duration_text out;

    if (length < SECOND)
        format_pair(&out, length / MILLISECOND, "ms", 0, "");
    else if (length < 10 * SECOND)
        snprintf(out.text, sizeof out.text, "%.2g s", duration_seconds(length));
    else if (length < 2 * MINUTE)
        format_pair(&out, length / SECOND, "s", 0, "");
    else if (length < HOUR)
        format_pair(&out, length / MINUTE, "min", 0, "");
    else if (length < DAY)
        format_pair(&out, length / HOUR, "h", length % HOUR / MINUTE, "min");
    else
        format_pair(&out, length / DAY, "d", length % DAY / HOUR, "h");
    return out;
}

double duration_seconds(duration length)
{
    return (double)length / SECOND;
}

struct timespec duration_to_timespec(duration length)
{
    if (length < 0)
        length = 0;
    return (struct timespec){ .tv_sec = length / SECOND, .tv_nsec = length % SECOND };
}

duration duration_from_timespec(struct timespec time)
{
    const time_t limit = INT64_MAX / 2 / SECOND - 1;

    return MAX(-limit, MIN(time.tv_sec, limit)) * SECOND + time.tv_nsec;
}

struct duration_text duration_format_date(time_t time, enum date_style style)
{
    struct duration_text date = { "" };
    struct tm parts;

    if (!(style == DATE_FOR_OWNERS ? localtime_r : gmtime_r)(&time, &parts))
        return date;
    strftime(date.text, sizeof date.text,
             style == DATE_FOR_PEOPLE   ? "%F %T"
             : style == DATE_FOR_OWNERS ? "%F %T %Z"
             : style == DATE_FOR_JSON   ? "%FT%TZ"
                                        : "%Y%m%dT%H%M%SZ",
             &parts);
    return date;
}
