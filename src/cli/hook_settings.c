#include "cli/hook_settings.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

#define BLANKS " \t"
#define LONGEST_LIMIT 3600 /* seconds */

/* As a shell script would have it. The caller owns the result. */
static char *read_name(const char *text)
{
    if (text_matches(text, "export[ \t]*"))
        text += strcspn(text, BLANKS);

    char *name = alloc_string(text + strspn(text, BLANKS));
    for (char *at = name; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return name;
}

/* A value may be in quotes as a whole. */
static bool read_words(const char *value, string_vec *words)
{
    if (!config_file_split(value, BLANKS, words))
        return false;
    if (words->count != 1 || !text_matches(value + strspn(value, BLANKS), "[\"']*"))
        return true;

    AUTO_FREE char *whole = words->items[--words->count];
    return config_file_split(whole, BLANKS, words);
}

/* The hook does sums with it, in which a leading 0 would mean octal. */
static bool read_limit(string_vec *words)
{
    char *end = NULL;
    unsigned long seconds = words->count == 1 ? strtoul(*words->items, &end, 10) : 0;

    if (seconds < 1 || seconds > LONGEST_LIMIT || (*end && strcmp(end, "s") != 0))
        return false;
    alloc_replace(words->items, alloc_format("%lu", seconds));
    return true;
}

void hook_settings_find(struct config_file *file, const char *wanted, string_vec *words)
{
    VEC_EACH (entry, &file->entries) {
        AUTO_FREE char *name = read_name(entry->name ?: "");
        AUTO(string_vec_clear) string_vec found = { 0 };

        if (!*name || text_matches(name, "*[!A-Z_]*")) {
            config_file_fault(file, entry->line, "expected NAME=VALUE");
        } else if (!text_matches(name,
                                 "EPILOG_OPTIONS|TERMINATE_OPTIONS|STARTER_OPTIONS|TIME_LIMIT")) {
            config_file_fault(file, entry->line, "there is no setting %s", name);
        } else if (!read_words(entry->value, &found)) {
            config_file_fault(file, entry->line, "a quote is not closed");
        } else if (strcmp(name, "TIME_LIMIT") == 0 && !read_limit(&found)) {
            config_file_fault(file, entry->line,
                              "TIME_LIMIT must be a number of seconds, from 1 to %d",
                              LONGEST_LIMIT);
        } else if (strcmp(name, wanted) == 0) {
            string_vec_clear(words);
            *words = found;
            found = (string_vec){ 0 };
        }
    }
    if (file->faults.count)
        string_vec_clear(words);
}
