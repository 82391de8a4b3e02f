#include "cli/rulebook.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "cli/config_paths.h"
#include "cli/rule_file.h"
#include "os/subprocess.h"

#define LIST_LIMIT (5 * SECOND)

static const struct built_in {
    const char *name, *text;
} built_ins[] = {
#include "src/cli/rules.inc"
};

/* The files that a path stands for, each ending in a NUL. */
struct listing {
    const char *path;
    int error;
    size_t size;
    char names[1 << 16];
};

static void add_name(struct listing *listing, const char *name)
{
    size_t size = strlen(name) + 1;

    if (size > sizeof listing->names - listing->size)
        listing->error = E2BIG;
    else
        listing->size =
            (size_t)((char *)mempcpy(listing->names + listing->size, name, size) - listing->names);
}

static int is_rule_file(const struct dirent *entry)
{
    return text_matches(entry->d_name, "[!.]*" RULE_FILE_SUFFIX);
}

/* In a child, since the path may be on a dead file server. */
static void list_files(void *task)
{
    struct listing *listing = task;
    struct dirent **entries;
    int count = scandir(listing->path, &entries, is_rule_file, alphasort);

    if (count < 0 && errno == ENOTDIR)
        add_name(listing, listing->path);
    else if (count < 0)
        listing->error = errno;
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *path = alloc_format("%s/%s", listing->path, entries[i]->d_name);

        add_name(listing, path);
        free(entries[i]);
    }
    if (count >= 0)
        free((void *)entries);
}

static void add_source(struct rulebook *book, const char *name, const char *path)
{
    AUTO_FREE char *stem = rule_file_name(name);

    VEC_EACH (source, &book->sources) {
        if (strcmp(source->name, stem) == 0) {
            alloc_replace(&source->path, alloc_string_or_null(path));
            return;
        }
    }
    VEC_PUSH(&book->sources, { TAKE(stem), alloc_string_or_null(path), .count = 0 });
}

static void add_path(struct rulebook *book, const char *path, bool may_be_empty)
{
    AUTO_FREE struct listing *listing = alloc_zeroed(1, sizeof *listing);

    listing->path = path;
    if (!subprocess_call(list_files, listing, sizeof *listing, LIST_LIMIT))
        listing->error = ETIMEDOUT;
    if (listing->error)
        VEC_PUSH(&book->faults, alloc_format("%s: %s", path, strerror(listing->error)));
    else if (listing->size == 0 && !may_be_empty)
        VEC_PUSH(&book->faults, alloc_format("%s: no *" RULE_FILE_SUFFIX " file in it", path));
    for (size_t at = 0; at < listing->size; at += strlen(listing->names + at) + 1)
        add_source(book, listing->names + at, listing->names + at);
}

static void read_source(struct rulebook *book, struct rule_source *source)
{
    AUTO(config_file_clear) struct config_file file = { .path = source->name };
    size_t index = (size_t)(source - book->sources.items), before = book->rules.count;

    if (source->path)
        config_file_read(&file, source->path,
                         text_starts_with(source->path, config_path_of_rules) ? TRUST_DIRECTORY_TOO
                                                                              : TRUST_FILE);
    else
        config_file_parse(&file, built_ins[index].text, strlen(built_ins[index].text));
    rule_file_read(&file, &book->rules);
    source->count = book->rules.count - before;
    source->is_faulty = file.faults.count > 0;
    VEC_EACH (fault, &file.faults)
        VEC_PUSH(&book->faults, alloc_string(*fault));
}

void rulebook_load(struct rulebook *book, const string_vec *paths)
{
    ARRAY_EACH (file, built_ins)
        add_source(book, file->name, NULL);
    if (access(config_path_of_rules, F_OK) == 0 || errno != ENOENT)
        add_path(book, config_path_of_rules, true);
    VEC_EACH (path, paths)
        add_path(book, *path, false);
    VEC_EACH (source, &book->sources)
        read_source(book, source);
}
