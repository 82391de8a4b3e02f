#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "base/alloc.h"

void text_init(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
}

static bool is_fit(wchar_t character, enum text_use use)
{
    /* Printable to libc, but they reorder the rest of the line. */
    if ((character >= 0x202a && character <= 0x202e) ||
        (character >= 0x2066 && character <= 0x2069))
        return false;
    if (character == L'\\')
        return use != TEXT_REVERSIBLE;
    return iswprint((wint_t)character) || (use != TEXT_FOR_TERMINAL && character < L' ');
}

char *text_clean(const char *bytes, enum text_use use)
{
    char *clean = alloc_zeroed(strlen(bytes) + 1, strlen("\\xNN"));
    char *end = clean;

    for (size_t left = strlen(bytes), length; left > 0; bytes += length, left -= length) {
        wchar_t character;
        bool is_plain = *bytes >= ' ' && *bytes <= '~' && *bytes != '\\';

        length = is_plain ? 1 : mbrtowc(&character, bytes, left, &(mbstate_t){ 0 });
        if (is_plain || (length <= left && is_fit(character, use))) {
            end = mempcpy(end, bytes, length);
        } else {
            end += sprintf(end, "\\x%02x", (unsigned char)*bytes);
            length = 1;
        }
    }
    return clean;
}

void text_restore(char *text)
{
    char *end = text;

    for (const char *at = text; *at;) {
        bool is_spelt = at[0] == '\\' && at[1] == 'x' && isxdigit((unsigned char)at[2]) &&
                        isxdigit((unsigned char)at[3]);
        long byte = is_spelt ? strtol((char[]){ at[2], at[3], '\0' }, NULL, 16) : 0;

        *end++ = (char)(byte ?: *at);
        at += byte ? strlen("\\xNN") : 1;
    }
    *end = '\0';
}

FILE *text_begin(struct text *text)
{
    text->out = alloc_checked(open_memstream(&text->data, &text->size));
    return text->out;
}

char *text_end(struct text *text)
{
    return alloc_checked(fclose(text->out) == 0 ? text->data : NULL);
}

void text_put_utf8(FILE *out, uint32_t character)
{
    static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
    int rest = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

    fputc((uint8_t)(leads[rest] | character >> 6 * rest), out);
    while (rest-- > 0)
        fputc((uint8_t)(0x80 | (character >> 6 * rest & 0x3f)), out);
}

char *text_from_utf16(const uint16_t *units, size_t count)
{
    struct text text;
    FILE *out = text_begin(&text);

    for (size_t i = 0; i < count; i++) {
        uint32_t character = units[i];

        if (character >> 10 == 0xd800 >> 10 && i + 1 < count) /* a pair of surrogates */
            character = 0x10000 + ((character & 0x3ff) << 10 | (units[++i] & 0x3ff));
        text_put_utf8(out, character);
    }
    return text_end(&text);
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

static bool ends_pattern(char c)
{
    return c == '\0' || c == '|';
}

static bool ask_fnmatch(const char *text, const char *pattern)
{
    char whole[128];

    snprintf(whole, sizeof whole, "%.*s", (int)strcspn(pattern, "|"), pattern);
    return fnmatch(whole, text, 0) == 0;
}

/* fnmatch is slow in a UTF-8 locale, and most patterns are only words and stars. */
static bool matches_one(const char *text, const char *pattern)
{
    const char *at = text, *wanted = pattern, *after_star = NULL, *retry = NULL;

    for (;;) {
        if (*wanted == '?' || *wanted == '[' || *wanted == '\\')
            return ask_fnmatch(text, pattern);
        if (*wanted == '*') {
            after_star = ++wanted;
            retry = at;
        } else if (ends_pattern(*wanted) && (!*at || wanted == after_star)) {
            return true;
        } else if (!ends_pattern(*wanted) && *at == *wanted) {
            at++;
            wanted++;
        } else if (retry && *retry && (retry = strchr(retry + 1, *after_star))) {
            at = retry;
            wanted = after_star;
        } else {
            return false;
        }
    }
}

bool text_matches(const char *text, const char *patterns)
{
    for (const char *pattern = patterns; text && pattern; pattern = strchr(pattern, '|')) {
        pattern += *pattern == '|';
        if (matches_one(text, pattern))
            return true;
    }
    return false;
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

char *text_shorten(const char *text, size_t most)
{
    size_t length = strlen(text), head = (most - strlen("...")) / 2, tail = length - head;

    if (length <= most)
        return alloc_string(text);
    while (head > 0 && continues_character(text[head]))
        head--;
    while (continues_character(text[tail]))
        tail++;
    return alloc_format("%.*s...%s", (int)head, text, text + tail);
}

char *text_trim(char *text)
{
    size_t length = strlen(text += strspn(text, " \t"));

    while (length > 0 && strchr(" \t", text[length - 1]))
        text[--length] = '\0';
    return text;
}

const char *text_basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void text_put_quoted(FILE *out, const char *word)
{
    fputc('\'', out);
    for (; *word; word++)
        fprintf(out, *word == '\'' ? "'\\%c'" : "%c", *word);
    fputc('\'', out);
}

char *text_quote(const char *word)
{
    struct text text;

    if (*word && !text_matches(word, "*[![:alnum:]_./:@+-]*"))
        return alloc_string(word);
    text_put_quoted(text_begin(&text), word);
    return text_end(&text);
}

int text_count(const char *text)
{
    unsigned long count = strtoul(text ?: "", NULL, 10);

    return count > INT32_MAX ? INT32_MAX : (int)count;
}
