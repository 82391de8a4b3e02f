#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

#include "base/alloc.h"
#include "unit.h"

static void assert_cleaned(const char *bytes, enum text_use use, const char *want)
{
    AUTO_FREE char *clean = text_clean(bytes, use);
    assert_string_equal(clean, want);
}

TEST(printable_text_is_kept)
{
    assert_cleaned("", TEXT_FOR_TERMINAL, "");
    assert_cleaned("Grüße <日本> 🐕", TEXT_FOR_TERMINAL, "Grüße <日本> 🐕");
}

TEST(controls_never_reach_a_terminal)
{
    assert_cleaned("\033[2J\n\177", TEXT_FOR_TERMINAL, "\\x1b[2J\\x0a\\x7f");
    assert_cleaned("\033\n", TEXT_FOR_JSON, "\033\n");
    assert_cleaned("\xc2\x9b", TEXT_FOR_JSON, "\\xc2\\x9b");
    assert_cleaned((const char[]){ '\xe2', '\x80', '\xae', 0 }, TEXT_FOR_JSON, "\\xe2\\x80\\xae");
}

TEST(bad_utf8_is_spelt_out)
{
    assert_cleaned("caf\xe9!", TEXT_FOR_JSON, "caf\\xe9!");
    assert_cleaned("cut\xe6\x97", TEXT_FOR_JSON, "cut\\xe6\\x97");
    assert_cleaned("\xc0\xaf", TEXT_FOR_JSON, "\\xc0\\xaf");
    assert_cleaned("\xed\xa0\x80", TEXT_FOR_JSON, "\\xed\\xa0\\x80");
    assert_cleaned("\xf4\x90\x80\x80", TEXT_FOR_JSON, "\\xf4\\x90\\x80\\x80");
}

TEST(patterns_match_whole_names)
{
    assert_true(text_matches("exit", "abort|exit"));
    assert_true(text_matches("__new_sem_wait_slow", "x|*sem_*wait*"));
    assert_true(text_matches("libc-2.17.so", "libc[.-]*"));
    assert_false(text_matches("exit_group", "exit|abort"));
    assert_false(text_matches("atexit", "exit*"));
    assert_false(text_matches(NULL, "*"));
}

/* Counts through all the words of up to five of these letters. */
static bool spell(unsigned number, const char *letters, char word[6])
{
    size_t length = 0, base = strlen(letters);

    for (size_t left = number; left > 0 && length < 6; left = (left - 1) / base)
        word[length++] = letters[(left - 1) % base];
    if (length < 6)
        word[length] = '\0';
    return length < 6;
}

static void patterns_mean_what_they_do_to_fnmatch(void **state)
{
    char pattern[6], text[6], twice[16];

    (void)state;
    for (unsigned i = 0; spell(i, "ab*?", pattern); i++) {
        snprintf(twice, sizeof twice, "%s|%s", pattern, pattern);
        for (unsigned j = 0; spell(j, "ab|", text); j++)
            assert_int_equal(text_matches(text, twice), fnmatch(pattern, text, 0) == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(printable_text_is_kept),
        cmocka_unit_test(controls_never_reach_a_terminal),
        cmocka_unit_test(bad_utf8_is_spelt_out),
        cmocka_unit_test(patterns_match_whole_names),
        cmocka_unit_test(patterns_mean_what_they_do_to_fnmatch),
    };

    text_init();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
