#include "base/duration.h"

#include <string.h>

#include "base/vec.h"
#include "unit.h"

struct form {
    const char *text;
    duration length;
};

TEST(reads_what_people_type)
{
    static const struct form forms[] = {
        { "0", 0 },
        { "90", 90 * SECOND },
        { "1.5m", 90 * SECOND },
        { ".5s", SECOND / 2 },
        { "0.1", SECOND / 10 },
        { "250ms", SECOND / 4 },
        { "10 min", 10 * MINUTE },
        { "5sec", 5 * SECOND },
        { "2H", 2 * HOUR },
        { " 1d\r\n", DAY },
        { "010", 10 * SECOND },
        { "1:30:00", 90 * MINUTE },
        { "00:00:08.5", 8500 * MILLISECOND },
        { "48:00:00 ", 2 * DAY },
        { "3650d", DURATION_MAX },
    };

    ARRAY_EACH (form, forms) {
        duration length = -1;

        if (duration_parse(form->text, &length) || length != form->length)
            fail_msg("'%s' is misread", form->text);
    }
}

TEST(names_what_is_wrong)
{
    static const char *const faults[][2] = {
        { "", "expected" },        { ".", "expected" },
        { "m", "expected" },       { "inf", "expected" },
        { "nan", "expected" },     { "0x10", "expected" },
        { "1e3", "expected" },     { "5 parsecs", "expected" },
        { "1:2:", "expected" },    { "1::2", "expected" },
        { "1:2:3:4", "expected" }, { "-5s", "negative" },
        { "1,5s", "point" },       { "1:30", "H:M:S" },
        { "3651d", "limit" },      { "99999999999999999999999", "limit" },
    };

    ARRAY_EACH (fault, faults) {
        duration length = 7;
        const char *message = duration_parse((*fault)[0], &length);

        if (!message || !strstr(message, (*fault)[1]) || length != 7)
            fail_msg("'%s' gives: %s", (*fault)[0], message ?: "no error");
    }
}

TEST(writes_for_people)
{
    static const struct form forms[] = {
        { "250 ms", SECOND / 4 },      { "4.2 s", 4200 * MILLISECOND }, { "10 s", 10 * SECOND - 1 },
        { "119 s", 119 * SECOND },     { "10 min", 10 * MINUTE },       { "1 h", HOUR },
        { "2 h 5 min", 125 * MINUTE }, { "1 d 1 h", 25 * HOUR },
    };

    ARRAY_EACH (form, forms) {
        struct duration_text written = duration_format(form->length);
        assert_string_equal(written.text, form->text);
    }
}

static void far_dates_keep_their_order(void **state)
{
    duration year_1000 = duration_from_timespec((struct timespec){ .tv_sec = -30610224000 });
    duration year_2026 = duration_from_timespec((struct timespec){ .tv_sec = 1767225600 });
    duration year_9999 = duration_from_timespec((struct timespec){ .tv_sec = 253370764800 });

    (void)state;
    assert_int_equal(year_2026, 1767225600 * SECOND);
    assert_true(year_1000 < year_2026 && year_2026 < year_9999 && year_9999 - year_1000 > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(far_dates_keep_their_order),
        cmocka_unit_test(reads_what_people_type),
        cmocka_unit_test(names_what_is_wrong),
        cmocka_unit_test(writes_for_people),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
