#include "cli/value.h"

#include <ctype.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/signal_names.h"
#include "base/text.h"
#include "model/policy.h"
#include "render/render.h"
#include "render/waste.h"

bool value_number(const char *text, int least, int most, int *number)
{
    char *end;
    long long value = strtoll(text, &end, 10);

    if (end == text || value < least || value > most)
        return false;
    while (isspace((unsigned char)*end))
        end++;
    *number = (int)value;
    return *end == '\0';
}

static bool is_allowed(const struct names *names, unsigned allowed, size_t value)
{
    return names->items[value] && (allowed >> value & 1);
}

static bool find_name(const char *text, const struct names *names, unsigned allowed, int *value)
{
    for (size_t i = 0; i < names->count; i++) {
        if (is_allowed(names, allowed, i) && strcasecmp(text, names->items[i]) == 0) {
            *value = (int)i;
            return true;
        }
    }
    return false;
}

char *value_list_names(const struct names *names, unsigned allowed)
{
    struct text text;
    FILE *out = text_begin(&text);
    size_t left = 0;

    for (size_t i = 0; i < names->count; i++)
        left += is_allowed(names, allowed, i);
    for (size_t i = 0; i < names->count; i++) {
        if (is_allowed(names, allowed, i)) {
            left--;
            fprintf(out, "%s%s", names->items[i], left > 1 ? ", " : left ? " or " : "");
        }
    }
    return text_end(&text);
}

static bool skip_word(const char **text, const char *word)
{
    bool found = strncasecmp(*text, word, strlen(word)) == 0;

    *text += found ? strlen(word) : 0;
    return found;
}

static bool read_offset(const char *text, int base, int *signal)
{
    int offset = 0;

    if (*text &&
        !(strchr("+-", *text) && value_number(text, SIGRTMIN - base, SIGRTMAX - base, &offset)))
        return false;
    *signal = base + offset;
    return true;
}

static bool read_signal(const char *text, int *signal)
{
    skip_word(&text, "-"); /* the habit of kill(1) */
    skip_word(&text, "SIG");
    if (skip_word(&text, "RTMIN"))
        return read_offset(text, SIGRTMIN, signal);
    if (skip_word(&text, "RTMAX"))
        return read_offset(text, SIGRTMAX, signal);
    return value_number(text, 1, SIGRTMAX, signal) || find_name(text, &signal_names, ~0U, signal);
}

static char *expect(bool found, const char *what)
{
    return found ? NULL : alloc_format("expected %s", what);
}

/* `field` is an enum, which is as wide as an int. */
static char *read_name(const char *text, const struct names *names, unsigned allowed, void *field)
{
    AUTO_FREE char *choices = value_list_names(names, allowed);

    return expect(find_name(text, names, allowed, field), choices);
}

static const struct names level_names =
    NAMES([CONFIDENCE_NONE] = "never", [CONFIDENCE_POSSIBLE] = "possible",
          [CONFIDENCE_LIKELY] = "likely", [CONFIDENCE_CERTAIN] = "certain");

/* The odd ones are true. */
static const struct names switch_names = NAMES("no", "yes", "false", "true", "off", "on", "0", "1");

static char *read_switch(const char *text, bool *field)
{
    int value = 0;
    bool found = find_name(text, &switch_names, ~0U, &value);

    *field = value % 2;
    return expect(found, "yes or no");
}

static char *read_duration(const char *text, duration least, duration *field)
{
    const char *fault = duration_parse(text, field);

    return fault ? alloc_string(fault) : expect(*field >= least, "at least 1ms");
}

static char *read_string(const char *text, const char *what, const char **field)
{
    /* Most likely the value was forgotten, and this is the next option or the "--". */
    bool is_option = text_starts_with(text, "--");

    *field = text;
    return expect(text[strspn(text, " \t\n")] && !is_option, what);
}

static char *read_path(const char *text, const char **path)
{
    if (text_matches(text, "/dev/fd/*|/proc/self/fd/*"))
        return expect(false, "a file's own name: hangdog keeps no descriptor that it inherits");
    return read_string(text, "a path", path);
}

static char *add_path(const char *text, string_vec *paths)
{
    AUTO_FREE char *here = *text == '/' ? NULL : getcwd(NULL, 0);
    char *fault = read_string(text, "a path", &text);

    if (!fault)
        VEC_PUSH(paths, here ? alloc_format("%s/%s", here, text) : alloc_string(text));
    return fault;
}

static char *read_list(const char *text, string_vec *words)
{
    size_t before = words->count;

    for (const char *at = text; *at; at += *at == ',') {
        at += strspn(at, " \t\r\n");

        size_t width = strcspn(at, ",\n"), length = width;
        while (length > 0 && isspace((unsigned char)at[length - 1]))
            length--;
        if (length > 0)
            VEC_PUSH(words, alloc_format("%.*s", (int)length, at));
        at += width;
    }
    return expect(words->count > before && !text_starts_with(text, "--"),
                  "names, with commas between");
}

/* A bare number could as well be a year, and 16:00:00 a time of day. */
static bool read_time_ago(const char *text, time_t *field)
{
    duration ago;

    if (strchr(text, ':') || !text[strspn(text, "0123456789. ")] || duration_parse(text, &ago))
        return false;
    *field = time(NULL) - ago / SECOND;
    return true;
}

static bool read_time(const char *text, enum value_type type, time_t *field)
{
    enum {
        EPOCH_YEAR = 70
    };
    static const char *const forms[] = { " %FT%T", " %F %T", " %FT%R", " %F %R", " %F" };

    ARRAY_EACH (form, forms) {
        struct tm moment = { .tm_isdst = -1 };
        const char *zone = strptime(text, *form, &moment);

        if (!zone || moment.tm_year < EPOCH_YEAR)
            continue;
        zone += strspn(zone, " ");
        if (*zone && !text_matches(zone, "Z|UTC"))
            continue;
        if (type != VALUE_START && strcmp(*form, " %F") == 0) {
            moment.tm_mday++;
            moment.tm_sec -= type == VALUE_FINISH;
        }
        *field = *zone ? timegm(&moment) : mktime(&moment);
        return true;
    }
    return read_time_ago(text, field);
}

char *value_read(enum value_type type, const char *text, unsigned formats, void *field)
{
    switch (type) {
    case VALUE_FLAG:
        *(bool *)field = true;
        break;
    case VALUE_COMMAND:
        return read_string(text, "a shell command", field);
    case VALUE_NAME:
        return read_string(text, "a name", field);
    case VALUE_DOMAIN:
        text += *text == '@';
        *(const char **)field = text;
        return expect(text_matches(text, "[[:alnum:]]*") && !text_matches(text, "*[![:alnum:].-]*"),
                      "a domain, such as example.org");
    case VALUE_PID: /* as a group, 1 means everyone */
        return expect(value_number(text, 2, INT_MAX, field), "a process id, 2 or more");
    case VALUE_PATH:
        return read_path(text, field);
    case VALUE_PATHS:
        return add_path(text, field);
    case VALUE_LIST:
        return read_list(text, field);
    case VALUE_WORDS:
        return read_string(text, "one or more values", field);
    case VALUE_START:
    case VALUE_FINISH:
    case VALUE_LIMIT:
        return expect(read_time(text, type, field),
                      "a date such as 2026-12-25, a time such as '2026-12-25 16:00' (add Z for "
                      "UTC), or how long ago, such as 12h");
    case VALUE_DURATION:
        return read_duration(text, 0, field);
    case VALUE_PERIOD:
        return read_duration(text, MILLISECOND, field);
    case VALUE_COUNT:
        return expect(value_number(text, 1, INT_MAX, field), "a whole number, 1 or more");
    case VALUE_STATUS:
        return expect(value_number(text, 0, UCHAR_MAX, field), "an exit status, from 0 to 255");
    case VALUE_SIGNAL:
        return expect(read_signal(text, field), "a signal, such as TERM or 15");
    case VALUE_CONFIDENCE:
        return read_name(text, &confidence_names, ~0U, field);
    case VALUE_LEVEL:
        return read_name(text, &level_names, ~0U, field);
    case VALUE_ENDING:
        return read_name(text, &ending_names, ~0U, field);
    case VALUE_SWITCH:
        return read_switch(text, field);
    case VALUE_POLICY:
        return read_name(text, &stop_policy_names, ~0U, field);
    case VALUE_WASTE_KEY:
        return read_name(text, &waste_key_names, ~0U, field);
    case VALUE_FORMAT:
        return read_name(text, &format_names, formats, field);
    }
    return NULL;
}
