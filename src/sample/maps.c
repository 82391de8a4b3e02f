#include "sample/maps.h"

#include <string.h>
#include <sys/sysmacros.h>

#include "base/text.h"

bool maps_strip_deleted(char *path)
{
    static const char suffix[] = " (deleted)";
    bool deleted = text_ends_with(path, suffix);

    if (deleted)
        path[strlen(path) - strlen(suffix)] = '\0';
    return deleted;
}

/* Reads a number and the separator after it. */
static bool take(char **at, int base, char separator, uint64_t *number)
{
    char *start = *at;

    *number = strtoull(start, at, base);
    return *at > start && *(*at)++ == separator;
}

static bool parse_line(char *at, struct mapping *mapping)
{
    uint64_t major, minor;

    if (!take(&at, 16, '-', &mapping->start) || !take(&at, 16, ' ', &mapping->end) ||
        strnlen(at, 5) < 5)
        return false;
    mapping->writable = at[1] == 'w';
    mapping->executable = at[2] == 'x';
    mapping->shared = at[3] == 's';
    at += 5;
    if (!take(&at, 16, ' ', &mapping->offset) || !take(&at, 16, ':', &major) ||
        !take(&at, 16, ' ', &minor))
        return false;
    mapping->device = makedev((unsigned)major, (unsigned)minor);
    mapping->inode = strtoull(at, &at, 10);
    at += strspn(at, " ");
    mapping->deleted = maps_strip_deleted(at);
    mapping->path = at;
    return mapping->start < mapping->end;
}

void maps_parse(struct maps *maps, char *text)
{
    uint64_t end = 0;

    *maps = (struct maps){ .text = text };
    for (char *line; (line = strsep(&text, "\n"));) {
        struct mapping mapping;

        /* A process that maps and unmaps while it is read can show a range twice. */
        if (parse_line(line, &mapping) && mapping.start >= end) {
            VEC_PUSH(&maps->mappings, mapping);
            end = mapping.end;
        }
    }
}

void maps_clear(struct maps *maps)
{
    VEC_FREE(&maps->mappings);
    free(maps->text);
    maps->text = NULL;
}

static int compare_address(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct mapping *mapping = item;

    return address < mapping->start ? -1 : address >= mapping->end;
}

const struct mapping *maps_at(const struct maps *maps, uint64_t address)
{
    return VEC_FIND(&maps->mappings, &address, compare_address);
}

const struct mapping *maps_find_code(const struct maps *maps, const char *patterns)
{
    VEC_EACH (mapping, &maps->mappings) {
        if (mapping->executable && text_matches(text_basename(mapping->path), patterns))
            return mapping;
    }
    return NULL;
}
