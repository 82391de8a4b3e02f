/* What hangdog knows of libraries: where a thread is, and what that means. docs/rules.md has the
 * keys. */
#pragma once

#include "model/note.h"

/* The first ones are conditions. Most take patterns, as for text_matches(). */
enum rule_key {
    KEY_RUNTIME,
    KEY_PROGRAM,
    KEY_LIBRARY,
    KEY_PROXY,

    KEY_MAIN,
    KEY_THREAD,
    KEY_WAIT,
    KEY_TIMED,
    KEY_CALL,
    KEY_OBJECT,
    KEY_TASK,
    KEY_ALONE,

    KEY_FUNCTION,
    KEY_FILE,
    KEY_CALLEE,
    KEY_THROUGH,
    KEY_UNDER,
    KEY_IF_RUNNING,
    KEY_MODULE,
    KEY_STARTED_IN,
    KEY_ONLY_IN,
    KEY_BESIDE,
    KEY_WITH,
    KEY_IF,

    /* With any of these, the rule closes no way out. */
    KEY_UNLESS,
    KEY_UNLESS_UNDER,
    KEY_CHECKS,
    KEY_VERSION,
    KEY_VERSIONS,

    KEY_DISREGARD,
    KEY_SIGNALS,
    KEY_WAITS_FOR,
    KEY_WAY_OUT,
    KEY_WHY,
    KEY_INPUT, /* it makes no note: see runtime/assignment.h */
    RULE_KEYS,
};
extern const struct names rule_key_names;

/* Only a version's first two numbers count. */
struct release {
    unsigned major, minor;
};

struct rule {
    char *name;            /* its file's, without the suffix, then ": " and its section's */
    char *keys[RULE_KEYS]; /* the values of each, between bars; NULL if it is not given */
    struct release first, last;
    struct note note; /* without its strings */
};

/* Those of one file are together, and of those only the first that fits a thread applies. */
typedef VEC(const struct rule *) rule_vec;

/* Those of the top folder rules/. */
extern const struct rule built_in_rules[];
extern const size_t built_in_rule_count;

bool rule_is_built_in(const struct rule *rule);

struct release release_parse(const char *text);
int release_compare(struct release a, struct release b);

bool rule_is_of_same_file(const struct rule *a, const struct rule *b);

/* Changes when any of them does. */
uint64_t rule_vec_mark(const rule_vec *rules);

void rule_clear(struct rule *rule);

/* These free a rule too, unless it is built in. */
void rule_free(const struct rule *rule);
void rule_vec_clear(rule_vec *rules);
