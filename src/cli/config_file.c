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

void config_file_fault(struct config_file *file, unsigned line, const char *format, ...)
{
    AUTO_FREE char *fault = ALLOC_FORMAT_OWN(format);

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

static int take_entry(void *context, const char *section, const char *name, const char *value)
{
    struct config_file *file = context;

    VEC_PUSH(&file->entries, (struct config_entry){ 0, alloc_string(section), alloc_string(name),
                                                    alloc_string(value) });
    return true;
}

static void entry_clear(struct config_entry *entry)
{
    free(entry->section);
    free(entry->name);
    free(entry->value);
}

/*
 * inih is given one line at a time, since it reports only its first mistake, and joins an indented
 * line to the one before. It tells of a section only with a setting, so an empty one is added.
 */
static void parse_line(struct config_file *file, unsigned number, const char *line)
{
    AUTO_FREE char *text = alloc_format("%s\n=", line + strspn(line, BLANKS));
    size_t first = file->entries.count;

#if HAVE_DECL_INI_MAX_LINE
    ini_max_line = (int)strlen(text) + INI_MAX_LINE;
    ini_allow_inline_comments = false; /* they would start inside quotes too */
#else
    if (strlen(text) >= INI_MAX_LINE) {
        if (!strchr("#;", *text))
            config_file_fault(file, number, "the line is too long; break it with a backslash");
        return;
    }
#endif
    bool failed = ini_parse_string(text, take_entry, file) != 0;
    const char *after = strchr(line, ']');
    struct config_entry *added = &file->entries.items[file->entries.count - 1];

    file->entries.items[first].line = number;
    if (*added->section && strchr("#;", after[1 + strspn(after + 1, BLANKS)])) {
        alloc_replace(&added->name, NULL);
        return;
    }
    if (*added->section || *text == '[')
        config_file_fault(file, number, "expected [SECTION], alone on its line");
    else if (failed)
        config_file_fault(file, number, "expected NAME=VALUE");
    entry_clear(&file->entries.items[--file->entries.count]);
}

/* The value of the latest setting, if it ends in a backslash; or NULL. */
static char **find_unfinished(const struct config_file *file)
{
    AUTO(string_vec_clear) string_vec words = { 0 };
    char **value = file->entries.count ? &file->entries.items[file->entries.count - 1].value : NULL;

    return value && text_ends_with(*value, "\\") && split(*value, BLANKS, &words) != END_IN_COMMENT
               ? value
               : NULL;
}

/* With plain line ends, however it was saved. NULL is a fault. The caller owns the result. */
static char *copy_text(struct config_file *file, const char *text, size_t size)
{
    if (memchr(text, 0, size)) {
        config_file_fault(file, 0, "it has NUL bytes, as UTF-16 does; save it as UTF-8");
        return NULL;
    }

    char *copy = alloc_zeroed(size + 1, 1), *to = copy;
    for (size_t i = 0; i < size; i++) {
        if (text[i] != '\n' || i == 0 || text[i - 1] != '\r')
            *to++ = (char)(text[i] == '\r' ? '\n' : text[i]);
    }
    return copy;
}

void config_file_parse(struct config_file *file, const char *text, size_t size)
{
    AUTO_FREE char *copy = copy_text(file, text, size);
    unsigned number = 0;

    if (!copy)
        return;
    /* Text from a web page has these, and one would keep a pattern from matching. */
    for (char *at = copy; (at = strstr(at, NO_BREAK_SPACE));)
        memset(at, ' ', strlen(NO_BREAK_SPACE));

    for (char *rest = copy; rest && *rest;) {
        const char *line = strsep(&rest, "\n");
        char **value = find_unfinished(file);

        number++;
        /* A line that is commented out leaves a gap in a continued value. */
        if (value && line[strspn(line, BLANKS)] == '#')
            line = text_ends_with(line, "\\") ? "\\" : "";
        if (value)
            alloc_replace(value, alloc_format("%.*s%s", (int)strlen(*value) - 1, *value, line));
        else
            parse_line(file, number, line);
    }
    if (find_unfinished(file))
        config_file_fault(file, number, "the last line ends in a backslash");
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
        reading->refusal = "it must belong to root or to you, and be writable by nobody else";
    else if (reading->trust == TRUST_DIRECTORY_TOO && !is_trusted(&directory))
        reading->refusal = "its directory must belong to root, and be writable by nobody else";
    else if ((size_t)file.st_size > sizeof reading->text)
        reading->error = EFBIG;
    else if ((size = read(fd, reading->text, sizeof reading->text)) != file.st_size)
        reading->error = size < 0 ? errno : EIO;
    reading->size = (size_t)size;
}

char *config_file_read_text(struct config_file *file, const char *path, enum config_trust trust)
{
    AUTO_FREE struct reading *reading = alloc_zeroed(1, sizeof *reading);

    *file = (struct config_file){ .path = path };
    reading->path = path;
    reading->trust = trust;
    if (!subprocess_call(read_file, reading, sizeof *reading, READ_LIMIT))
        reading->error = errno;
    file->is_absent = reading->error == ENOENT;
    if (reading->error == EACCES)
        config_file_fault(file, 0, "this user cannot read it; chmod 644");
    else if (reading->error || reading->refusal)
        config_file_fault(file, 0, "%s", reading->refusal ?: strerror(reading->error));
    if (file->faults.count)
        return NULL;

    size_t mark = text_starts_with(reading->text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    return copy_text(file, reading->text + mark, reading->size - mark);
}

void config_file_read(struct config_file *file, const char *path, enum config_trust trust)
{
    AUTO_FREE char *text = config_file_read_text(file, path, trust);

    if (text)
        config_file_parse(file, text, strlen(text));
}

void config_file_clear(struct config_file *file)
{
    VEC_EACH (entry, &file->entries)
        entry_clear(entry);
    VEC_FREE(&file->entries);
    string_vec_clear(&file->faults);
}
