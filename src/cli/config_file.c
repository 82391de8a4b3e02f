#include "cli/config_file.h"

#include <errno.h>
#include <fcntl.h>
#include <ini.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/subprocess.h"

#define MOST_KIB 256
#define READ_LIMIT (5 * SECOND)
#define BLANKS " \t"
#define NO_BREAK_SPACE "\xc2\xa0"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void config_file_fault(struct config_file *file, unsigned line, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    AUTO_FREE char *fault = alloc_format_list(format, arguments);
    va_end(arguments);
    VEC_PUSH(&file->faults, line ? alloc_format("%s:%u: %s", file->path, line, fault)
                                 : alloc_format("%s: %s", file->path, fault));
}

enum text_end {
    END_PLAIN,
    END_IN_QUOTE,
    END_IN_COMMENT,
};

static enum text_end split(const char *at, const char *separators, string_vec *words)
{
    for (at += strspn(at, separators); *at; at += strspn(at, separators)) {
        if (*at == '#' || (*at == ';' && strchr(BLANKS, at[1])))
            return END_IN_COMMENT;

        char *to = *VEC_PUSH(words, alloc_zeroed(strlen(at) + 1, 1)), quote = 0;
        for (; *at && (quote || !strchr(separators, *at)); at++) {
            if (*at == quote)
                quote = 0;
            else if (!quote && strchr("\"'", *at))
                quote = *at;
            else if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1]))))
                *to++ = *++at;
            else
                *to++ = *at;
        }
        if (quote)
            return END_IN_QUOTE;
    }
    return END_PLAIN;
}

bool config_file_split(const char *value, const char *separators, string_vec *words)
{
    return split(value, separators, words) != END_IN_QUOTE;
}

/*
 * inih takes an indented line for more of the one before, cuts a line at 200 bytes, and a value at
 * " ;" even in quotes. Its builds differ in all three, so it is given each line unindented and only
 * as far as the '=', and the value is taken from here.
 */
struct parser {
    struct config_file *file;
    char *rest;     /* of the text */
    unsigned lines; /* taken from the text */
    unsigned first; /* of those that make up `line` */
    char *line;
    bool was_taken; /* inih has reported `line` */
};

static char *next_physical_line(struct parser *parser)
{
    char *line = parser->rest;

    if (!*line)
        return NULL;

    char *end = line + strcspn(line, "\r\n");
    parser->rest = end + (text_starts_with(end, "\r\n") ? 2 : *end != '\0');
    parser->lines++;
    *end = '\0';
    return line + (text_starts_with(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
}

static bool goes_on(const char *line)
{
    AUTO(string_vec_clear) string_vec words = { 0 };

    return text_ends_with(line, "\\") && split(line, BLANKS, &words) != END_IN_COMMENT;
}

/* Joins the lines that end in a backslash. One that is commented out leaves a gap in such a list.
 */
static char *next_line(struct parser *parser)
{
    char *line = alloc_string_or_null(next_physical_line(parser));

    parser->first = parser->lines;
    while (line && goes_on(line)) {
        const char *more = next_physical_line(parser);

        if (!more)
            config_file_fault(parser->file, parser->lines, "the last line ends in a backslash");
        else if (more[strspn(more, BLANKS)] == '#')
            more = text_ends_with(more, "\\") ? "\\" : "";
        alloc_replace(&line, alloc_format("%.*s%s", (int)strlen(line) - 1, line, more ?: ""));
        if (!more)
            break;
    }
    return line;
}

/* inih reports neither a section's heading nor any mistake but the first. */
static void finish_line(struct parser *parser)
{
    const char *line = parser->line ? parser->line + strspn(parser->line, BLANKS) : "";
    int length = (int)strcspn(line, "]");
    const char *after = line[length] ? line + length + 1 : NULL;

    if (parser->was_taken || strchr("#;", *line))
        return;
    if (*line != '[')
        config_file_fault(parser->file, parser->first, "expected NAME=VALUE");
    else if (!after || !strchr("#;", after[strspn(after, BLANKS)]))
        config_file_fault(parser->file, parser->first, "expected [SECTION], alone on its line");
    else
        VEC_PUSH(&parser->file->entries,
                 (struct config_entry){ parser->first,
                                        .section = alloc_format("%.*s", length - 1, line + 1) });
}

static char *give_line(char *buffer, int size, void *context)
{
    struct parser *parser = context;

    finish_line(parser);
    parser->was_taken = false;
    alloc_replace(&parser->line, next_line(parser));
    if (!parser->line)
        return NULL;

    const char *line = parser->line + strspn(parser->line, BLANKS);
    size_t length = *line == '[' ? strlen(line) : strcspn(line, "=:") + 1;
    snprintf(buffer, (size_t)size - 2, "%.*s", (int)length, line);
    return buffer;
}

static int take_entry(void *context, const char *section, const char *name, const char *value)
{
    struct parser *parser = context;
    const char *separator = strpbrk(parser->line, "=:");

    (void)value;
    parser->was_taken = name && separator;
    if (parser->was_taken)
        VEC_PUSH(&parser->file->entries,
                 (struct config_entry){ parser->first, alloc_string(section), alloc_string(name),
                                        alloc_string(separator + 1) });
    return true;
}

void config_file_parse(struct config_file *file, const char *text, size_t size)
{
    AUTO_FREE char *copy = memcpy(alloc_zeroed(size + 1, 1), text, size);
    struct parser parser = { file, .rest = copy };

    /* Text from a web page has these, and one would keep a pattern from matching. */
    for (char *at = copy; (at = strstr(at, NO_BREAK_SPACE));)
        memset(at, ' ', strlen(NO_BREAK_SPACE));
    if (text_starts_with(copy, "\xff\xfe") || text_starts_with(copy, "\xfe\xff") ||
        strlen(copy) < size)
        config_file_fault(file, 0, "it has NUL bytes, as UTF-16 does; save it as UTF-8");
    else
        ini_parse_stream(give_line, &parser, take_entry, &parser);
    free(parser.line);
}

struct reading {
    const char *path;
    enum config_trust trust;
    const char *refusal;
    int error;
    size_t size;
    char text[MOST_KIB << 10];
};

static bool is_trusted(const struct stat *status)
{
    mode_t others = geteuid() == 0 ? S_IWGRP | S_IWOTH : S_IWOTH;

    return (status->st_uid == 0 || status->st_uid == geteuid()) && !(status->st_mode & others);
}

static void read_file(void *task)
{
    struct reading *reading = task;
    AUTO_FREE char *path = alloc_string(reading->path);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat file, directory;
    ssize_t size = 0;

    if (fd < 0 || fstat(fd, &file) < 0 || stat(dirname(path), &directory) < 0)
        reading->error = errno;
    else if (S_ISCHR(file.st_mode) && strcmp(reading->path, "/dev/null") == 0)
        return;
    else if (!S_ISREG(file.st_mode))
        reading->refusal = "it is not a regular file";
    else if (!is_trusted(&file))
        reading->refusal = "it must belong to root, and be writable by nobody else";
    else if (reading->trust == TRUST_DIRECTORY_TOO && !is_trusted(&directory))
        reading->refusal = "its directory must belong to root, and be writable by nobody else";
    else if ((size_t)file.st_size > sizeof reading->text)
        reading->error = EFBIG;
    else if ((size = read(fd, reading->text, sizeof reading->text)) != file.st_size)
        reading->error = size < 0 ? errno : EIO;
    reading->size = (size_t)size;
}

void config_file_read(struct config_file *file, const char *path, enum config_trust trust)
{
    AUTO_FREE struct reading *reading = alloc_zeroed(1, sizeof *reading);

    *file = (struct config_file){ .path = path };
    reading->path = path;
    reading->trust = trust;
    if (!subprocess_call(read_file, reading, sizeof *reading, READ_LIMIT))
        reading->error = ETIMEDOUT;
    file->is_absent = reading->error == ENOENT;
    if (reading->error == EACCES)
        config_file_fault(file, 0, "this user cannot read it; chmod 644");
    else if (reading->error || reading->refusal)
        config_file_fault(file, 0, "%s", reading->refusal ?: strerror(reading->error));
    else
        config_file_parse(file, reading->text, reading->size);
}

void config_file_clear(struct config_file *file)
{
    VEC_EACH (entry, &file->entries) {
        free(entry->section);
        free(entry->name);
        free(entry->value);
    }
    VEC_FREE(&file->entries);
    string_vec_clear(&file->faults);
}
