#include "act/template.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/names.h"
#include "base/text.h"

#define SUBJECT "Subject:"

static const struct names field_names = NAMES(
    [TEMPLATE_MESSAGE] = "message", [TEMPLATE_USER] = "user", [TEMPLATE_JOBS] = "jobs",
    [TEMPLATE_IDS] = "ids", [TEMPLATE_STATE] = "state", [TEMPLATE_KIND] = "kind",
    [TEMPLATE_FINDING] = "finding", [TEMPLATE_DEADLINE] = "deadline", [TEMPLATE_KEEP] = "keep",
    [TEMPLATE_FINISH] = "finish", [TEMPLATE_AFTERMATH] = "aftermath", [TEMPLATE_REPORT] = "report");

struct mention {
    const char *start, *end; /* no `start`: there is none */
    int field;               /* negative: there is no such field */
};

/* The first {word}, in any case and with any blanks around it. Other braces are only text. */
static struct mention find_mention(const char *line)
{
    for (const char *at = line; (at = strchr(at, '{')); at++) {
        char word[32];
        int length = 0;

        if (sscanf(at, "{ %31[-_A-Za-z] }%n", word, &length) < 1 || length == 0)
            continue;
        for (char *letter = word; *letter; letter++)
            *letter = (char)tolower(*letter);
        return (struct mention){ at, at + length, names_find(&field_names, word) };
    }
    return (struct mention){ 0 };
}

#define MENTION_EACH(mention, line)                                                                \
    for (struct mention mention = find_mention(line); (mention).start;                             \
         (mention) = find_mention((mention).end))

/* The caller owns the result, which may be NULL. */
static char *find_subject(const char *template)
{
    if (strncasecmp(template, SUBJECT, strlen(SUBJECT)) != 0)
        return NULL;
    template += strlen(SUBJECT);
    template += strspn(template, " \t");
    return alloc_format("%.*s", (int)strcspn(template, "\n"), template);
}

static const char *find_body(const char *template)
{
    if (strncasecmp(template, SUBJECT, strlen(SUBJECT)) == 0)
        template += strcspn(template, "\n");
    return template + strspn(template, "\n");
}

char *template_check(const char *template)
{
    AUTO_FREE char *subject = find_subject(template);
    bool has[TEMPLATE_FIELDS] = { false };

    for (const char *at = subject; at && *at; at++) {
        if (!isascii(*at))
            return alloc_string("its subject must be in ASCII");
    }
    if (mbstowcs(NULL, template, 0) == (size_t)-1)
        return alloc_string("it is not in UTF-8");
    MENTION_EACH (mention, template) {
        if (mention.field < 0)
            return alloc_format("there is no field %.*s", (int)(mention.end - mention.start),
                                mention.start);
        has[mention.field] |= mention.start >= find_body(template);
    }
    if (has[TEMPLATE_MESSAGE] || (has[TEMPLATE_STATE] && has[TEMPLATE_DEADLINE]))
        return NULL;
    return alloc_string("it needs {message}, or {state} and {deadline}");
}

static size_t count_repeats(const char *line, const struct template_values *values)
{
    size_t most = 1;

    MENTION_EACH (mention, line) {
        if (values->of[mention.field].count == 0)
            return 0;
        most = MAX(most, values->of[mention.field].count);
    }
    return most;
}

static char *fill(const char *line, const struct template_values *values, size_t repeat)
{
    struct text text;
    FILE *out = text_begin(&text);

    MENTION_EACH (mention, line) {
        const string_vec *all = &values->of[mention.field];

        fprintf(out, "%.*s%s", (int)(mention.start - line), line,
                all->items[MIN(repeat, all->count - 1)]);
        line = mention.end;
    }
    fputs(line, out);
    return text_end(&text);
}

void template_fill_body(const char *template, const struct template_values *values,
                        string_vec *lines)
{
    AUTO_FREE char *body = alloc_string(find_body(template));

    for (char *rest = body; rest && *rest;) {
        const char *line = strsep(&rest, "\n");

        for (size_t i = 0, count = count_repeats(line, values); i < count; i++)
            VEC_PUSH(lines, fill(line, values, i));
    }
}

char *template_fill_subject(const char *template, const struct template_values *values)
{
    AUTO_FREE char *subject = find_subject(template);

    return subject && *subject && count_repeats(subject, values) ? fill(subject, values, 0) : NULL;
}

void template_values_clear(struct template_values *values)
{
    ARRAY_EACH (field, values->of)
        string_vec_clear(field);
}
