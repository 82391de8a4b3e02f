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

static void add_file(struct rulebook *book, const char *path, enum config_trust trust)
{
    const struct rule_source file = { rule_file_name(path), alloc_string(path), .trust = trust };

    VEC_EACH (source, &book->sources) {
        if (strcmp(source->name, file.name) == 0) {
            free(source->name);
            free(source->path);
            *source = file;
            return;
        }
    }
    VEC_PUSH(&book->sources, file);
}

/* The site's folder may be empty, and must be root's. */
static void add_path(struct rulebook *book, const char *path, bool is_of_site)
{
    AUTO_FREE struct listing *listing = alloc_zeroed(1, sizeof *listing);

    listing->path = path;
    if (!subprocess_call(list_files, listing, sizeof *listing, LIST_LIMIT))
        listing->error = errno;
    if (listing->error)
        VEC_PUSH(&book->faults, alloc_format("%s: %s", path, strerror(listing->error)));
    else if (listing->size == 0 && !is_of_site)
        VEC_PUSH(&book->faults, alloc_format("%s: no *" RULE_FILE_SUFFIX " file in it", path));
    for (size_t at = 0; at < listing->size; at += strlen(listing->names + at) + 1)
        add_file(book, listing->names + at, is_of_site ? TRUST_DIRECTORY_TOO : TRUST_FILE);
}

static void add_built_ins(struct rulebook *book)
{
    struct rule_source *source = NULL;

    for (const struct rule *rule = built_in_rules; rule_is_built_in(rule); rule++) {
        if (!source || !rule_is_of_same_file(source->built_in, rule)) {
            source = VEC_PUSH(&book->sources, { alloc_string(rule->name), .built_in = rule });
            *strchr(source->name, ':') = '\0';
        }
        source->count++;
    }
}

static void read_source(struct rulebook *book, struct rule_source *source)
{
    AUTO(config_file_clear) struct config_file file = { 0 };
    size_t before = book->rules.count;

    for (size_t i = 0; i < source->count; i++)
        VEC_PUSH(&book->rules, &source->built_in[i]);
    if (source->built_in)
        return;
    config_file_read(&file, source->path, source->trust);
    rule_file_read(&file, &book->rules);
    source->count = book->rules.count - before;
    source->is_faulty = file.faults.count > 0;
    VEC_EACH (fault, &file.faults)
        VEC_PUSH(&book->faults, alloc_string(*fault));
}

void rulebook_load(struct rulebook *book, const string_vec *paths)
{
    add_built_ins(book);
    if (access(config_path_of_rules, F_OK) == 0 || errno != ENOENT)
        add_path(book, config_path_of_rules, true);
    VEC_EACH (path, paths)
        add_path(book, *path, false);
    VEC_EACH (source, &book->sources)
        read_source(book, source);
}
