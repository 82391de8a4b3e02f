#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "cli/rule_file.h"
#include "unit.h"

static void read_rules(const char *path, rule_vec *rules)
{
    AUTO(config_file_clear) struct config_file file = { .path = path };
    static char text[1 << 16];
    FILE *in = fopen(path, "r");

    assert_non_null(in);
    config_file_parse(&file, text, fread(text, 1, sizeof text, in));
    fclose(in);
    rule_file_read(&file, rules);
    VEC_EACH (fault, &file.faults)
        fail_msg("%s", *fault);
}

static const struct rule *find_built_in(const char *name)
{
    const struct rule *rule = built_in_rules;

    while (rule_is_built_in(rule) && strcmp(rule->name, name) != 0)
        rule++;
    if (!rule_is_built_in(rule))
        fail_msg("%s is not built in; list its file in rules/Makemodule.am", name);
    return rule;
}

static void expect_same(const struct rule *parsed, const struct rule *built_in)
{
    assert_string_equal(parsed->name, built_in->name);
    for (enum rule_key key = 0; key < RULE_KEYS; key++)
        assert_string_equal(parsed->keys[key] ?: "", built_in->keys[key] ?: "");
    assert_int_equal(release_compare(parsed->first, built_in->first), 0);
    assert_int_equal(release_compare(parsed->last, built_in->last), 0);
    assert_memory_equal(&parsed->note, &built_in->note, sizeof parsed->note);
}

TEST(the_built_in_rules_are_what_their_files_say)
{
    AUTO_FREE char *pattern = alloc_format("%s/rules/*.rules", getenv("TEST_SRCDIR") ?: ".");
    size_t count = 0;
    glob_t files;

    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    for (char **path = files.gl_pathv; *path; path++) {
        AUTO(rule_vec_clear) rule_vec rules = { 0 };

        read_rules(*path, &rules);
        for (size_t i = 0; i < rules.count; i++)
            expect_same(rules.items[i], find_built_in(rules.items[0]->name) + i);
        count += rules.count;
    }
    globfree(&files);
    assert_int_equal(count, built_in_rule_count);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_built_in_rules_are_what_their_files_say),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
