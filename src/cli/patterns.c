#include "cli/patterns.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

/* What other languages write in a list. In brackets, each of these signs stands for itself. */
static const struct mistake {
    const char *shape, *advice;
} mistakes[] = {
    { "*[][]*", "its brackets do not pair; write a list with no brackets around it" },
    { "*[{}]*|(*", "write a list with commas, and nothing around it" },
    { "*“*|*”*|*‘*|*’*|*„*|*«*|*`*", "use plain quotes, or none" },
    { "^*|*$|.\\**", "that is a regular expression; write a shell pattern, such as jupyter*" },
    { "=*", "write a single =" },
    { "!*", "a pattern cannot be negated; put those jobs in an earlier section" },
    { "[@%]*", "groups are not looked up; list the names" },
    /* With a wildcard in each half, it is hardly one name. */
    { "*[*?]* *[*?]*", "put commas between patterns, or write ? for a blank in a name" },
};

/* With each bracket expression as one letter. The caller owns the result. */
static char *flatten(const char *pattern)
{
    char *flat = alloc_string(pattern), *to = flat;

    for (const char *at = pattern; *at; at++) {
        const char *end = *at == '[' && at[1] ? at + 2 : NULL;

        /* A class, as in [[:digit:]], has a bracket of its own. */
        while (end && (end = strchr(end, ']')) && end[-1] == ':' && strchr(end + 1, ']'))
            end++;
        *to++ = *(end ? "x" : at);
        at = end ?: at;
    }
    *to = '\0';
    return flat;
}

static const char *find_mistake(const char *pattern)
{
    AUTO_FREE char *flat = flatten(pattern);

    if (strchr(flat, '|'))
        return "write commas between patterns, not bars";
    if (*pattern == '[' && !flat[1])
        return "it matches a single letter; write a list with no brackets around it";
    ARRAY_EACH (mistake, mistakes) {
        if (text_matches(flat, mistake->shape))
            return mistake->advice;
    }
    return NULL;
}

char *patterns_add(string_vec *patterns, bool may_have_blanks, const string_vec *words)
{
    /* Quotes around a whole list keep nothing together, but a job's name may have blanks. */
    const char *separators = may_have_blanks ? ",;" : ",; \t";
    size_t before = patterns->count;

    VEC_EACH (word, words) {
        for (const char *at = *word; *(at += strspn(at, ",; \t")); at += strcspn(at, separators)) {
            int length = (int)strcspn(at, separators);

            while (strchr(" \t", at[length - 1]))
                length--;

            const char *pattern = *VEC_PUSH(patterns, alloc_format("%.*s", length, at));
            const char *mistake = find_mistake(pattern);
            if (mistake)
                return alloc_format("pattern '%s': %s", pattern, mistake);
        }
    }
    return patterns->count > before ? NULL : alloc_string("expected a pattern");
}
