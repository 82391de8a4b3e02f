#include "runtime/locals.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/secret.h"
#include "base/text.h"

#define MAX_LOCALS 24
#define MAX_NAME 64
#define MAX_VALUE 160

void locals_add(string_vec *locals, const char *name, const char *value)
{
    if (!name || !value || locals->count == MAX_LOCALS)
        return;

    /* A secret that is cut short is not recognised, so masking comes first. */
    AUTO_FREE char *masked = secret_is_name(name) ? alloc_string(SECRET_MASK) : secret_mask(value);
    AUTO_FREE char *cut = text_shorten(masked, MAX_VALUE);
    char *line = *VEC_PUSH(locals, alloc_format("%.*s=%s", MAX_NAME, name, cut));

    while ((line = strchr(line, '\n')))
        *line = ' ';
}

const char *locals_keep(string_vec *locals, const struct target *target, struct catalog *catalog)
{
    AUTO(string_vec_clear) string_vec command = { 0 };

    if (locals->count)
        target_read_command(target, TARGET_WHOLE_COMMAND, &command);
    secret_mask_copies(locals, &command);

    AUTO_FREE char *text = locals->count ? string_vec_join(locals, "\n") : NULL;

    string_vec_clear(locals);
    return catalog_string(catalog, text);
}

/* Line breaks become escapes only after masking, which goes by the blanks between words. */
char *locals_quote(const char *text)
{
    AUTO_FREE char *masked = secret_mask(text);
    struct text quoted;

    if (!text)
        return NULL;
    fputc('\'', text_begin(&quoted));
    for (const char *at = masked; *at; at++) {
        const char *escapes = "\nn\tt\rr''\\\\", *escape = escapes;

        while (*escape && *escape != *at)
            escape += 2;
        if (*escape)
            fputc('\\', quoted.out);
        fputc(*escape ? escape[1] : *at, quoted.out);
    }
    fputc('\'', quoted.out);
    return text_end(&quoted);
}

char *locals_format_number(double number, bool is_single)
{
    char text[32];

    if (fabs(number) < 1e16 && number == (double)(int64_t)number)
        return alloc_format("%.1f", number);
    for (int digits = 1; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if ((is_single ? (double)strtof(text, NULL) : strtod(text, NULL)) == number)
            break;
    }
    return alloc_string(text);
}

char *locals_format_list(const char *brackets, const string_vec *items, uint64_t count)
{
    AUTO_FREE char *shown = string_vec_join(items, ", ");

    if (count <= items->count)
        return alloc_format("%c%s%c", brackets[0], shown, brackets[1]);
    return alloc_format("%c%s%s... %" PRIu64 " in all%c", brackets[0], shown, *shown ? ", " : "",
                        count, brackets[1]);
}
