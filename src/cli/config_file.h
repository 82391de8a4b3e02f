/* The site's files of NAME = VALUE lines, which inih parses. Nothing in them is executed. */
#pragma once

#include <stdbool.h>

#include "base/vec.h"

struct config_entry {
    unsigned line;
    char *section; /* of the line that starts one */
    char *name;    /* NULL for the line that starts a section */
    char *value;   /* with any comment that follows it */
};

struct config_file {
    const char *path;
    VEC(struct config_entry) entries;
    string_vec faults; /* each starts with the path and, if it has one, the line */
    bool is_absent;
};

enum config_trust {
    TRUST_FILE,
    TRUST_DIRECTORY_TOO,
};

/* Reads the file, if only root or the caller can have written it. It has a time limit. */
void config_file_read(struct config_file *file, const char *path, enum config_trust trust);

/* The same, without parsing. Its lines end in plain newlines. Free it. NULL is a fault. */
char *config_file_read_text(struct config_file *file, const char *path, enum config_trust trust);

/* Parses its text, which need not end in a NUL. */
void config_file_parse(struct config_file *file, const char *text, size_t size);

/* Line 0 is the whole file. */
void config_file_fault(struct config_file *file, unsigned line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Divides a value as a shell would, up to any comment, and expands nothing. False: an open quote.
 */
bool config_file_split(const char *value, const char *separators, string_vec *words);

void config_file_clear(struct config_file *file);
