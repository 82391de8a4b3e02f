#include "rules/rule.h"

#include <string.h>

#include "base/hash.h"

const struct names rule_key_names =
    NAMES([KEY_RUNTIME] = "runtime", [KEY_PROGRAM] = "program", [KEY_LIBRARY] = "library",
          [KEY_PROXY] = "proxy", [KEY_MAIN] = "main", [KEY_THREAD] = "thread", [KEY_WAIT] = "wait",
          [KEY_TIMED] = "timed", [KEY_CALL] = "call", [KEY_OBJECT] = "object", [KEY_TASK] = "task",
          [KEY_ALONE] = "alone", [KEY_FUNCTION] = "function", [KEY_FILE] = "file",
          [KEY_CALLEE] = "callee", [KEY_THROUGH] = "through", [KEY_UNDER] = "under",
          [KEY_IF_RUNNING] = "if-running", [KEY_MODULE] = "module", [KEY_STARTED_IN] = "started-in",
          [KEY_ONLY_IN] = "only-in", [KEY_BESIDE] = "beside", [KEY_WITH] = "with", [KEY_IF] = "if",
          [KEY_UNLESS] = "unless", [KEY_UNLESS_UNDER] = "unless-under", [KEY_CHECKS] = "checks",
          [KEY_VERSION] = "version", [KEY_VERSIONS] = "versions", [KEY_DISREGARD] = "disregard",
          [KEY_SIGNALS] = "signals", [KEY_WAITS_FOR] = "waits-for", [KEY_WAY_OUT] = "way-out",
          [KEY_WHY] = "why", [KEY_INPUT] = "input");

struct release release_parse(const char *text)
{
    char *end;
    unsigned major = (unsigned)strtoul(text, &end, 10);

    return (struct release){ major, *end == '.' ? (unsigned)strtoul(end + 1, NULL, 10) : 0 };
}

int release_compare(struct release a, struct release b)
{
    return COMPARE(a.major, b.major) ?: COMPARE(a.minor, b.minor);
}

bool rule_is_built_in(const struct rule *rule)
{
    return (uintptr_t)rule - (uintptr_t)built_in_rules < built_in_rule_count * sizeof *rule;
}

bool rule_is_of_same_file(const struct rule *a, const struct rule *b)
{
    return strncmp(a->name, b->name, strcspn(a->name, ":") + 1) == 0;
}

uint64_t rule_vec_mark(const rule_vec *rules)
{
    uint64_t mark = HASH_START;

    VEC_EACH (rule, rules) {
        ARRAY_EACH (value, (*rule)->keys)
            mark = hash_string(mark, *value);
    }
    return mark;
}

void rule_clear(struct rule *rule)
{
    free(rule->name);
    ARRAY_EACH (value, rule->keys)
        free(*value);
    *rule = (struct rule){ 0 };
}

void rule_free(const struct rule *rule)
{
    if (rule && !rule_is_built_in(rule)) {
        rule_clear((struct rule *)rule);
        free((struct rule *)rule);
    }
}

void rule_vec_clear(rule_vec *rules)
{
    VEC_EACH (rule, rules)
        rule_free(*rule);
    VEC_FREE(rules);
}
