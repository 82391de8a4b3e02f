#include "stack/symbols.h"

#include "unit.h"

static void only_the_tags_of_compilers_are_dropped(void **state)
{
    static const char *const cases[][2] = {
        { "solve.cold", "solve" },
        { "solve.cold.1", "solve" },
        { "solve.constprop.0.cold", "solve" },
        { "read@@GLIBC_2.2.5", "read" },
        { "_Z5solvei.isra.0", "solve(int)" },
        { "main.coldStart", "main.coldStart" },
    };
    struct catalog *catalog = catalog_new();

    (void)state;
    ARRAY_EACH (pair, cases)
        assert_string_equal(symbols_plain_name((*pair)[0], catalog), (*pair)[1]);
    catalog_free(catalog);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(only_the_tags_of_compilers_are_dropped) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
