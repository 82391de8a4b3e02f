/* All the rules that a command follows: those that are built in, the site's, and those of --rules.
 */
#pragma once

#include "cli/config_file.h"
#include "rules/rule.h"

struct rulebook {
    rule_vec rules;
    VEC(struct rule_source {
        char *name;
        char *path;                  /* NULL if it is built in */
        const struct rule *built_in; /* and then the first of its rules */
        enum config_trust trust;
        size_t count;
        bool is_faulty;
    })
    sources;
    string_vec faults; /* each names a file and, if it has one, the line */
};

/* `paths` are files or folders. A file takes the place of an earlier one of the same name. */
void rulebook_load(struct rulebook *book, const string_vec *paths);
