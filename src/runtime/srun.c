/* The limits that srun puts on its step. */
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/command.h"

/* slurmctld looks at steps' times every 30 s, in whole minutes, and KillWait follows. */
#define LATENESS (2 * MINUTE)

/* As in Slurm 22.05's slurm_opt.c. Plugins add long options, so those cannot all be known. */
#define LETTERS "+A:b:B:c:C:d:D:e:EF:G:hHi:I::J:k::K::lL:m:M:n:N:o:Op:q:Qr:sS:t:T:uvVw:W:x:XZ"

static const struct option words[] = {
    { "time", required_argument, NULL, 't' },
    { "wait", required_argument, NULL, 'W' },
    { 0 },
};

/* Each component of a heterogeneous step has its own, after a colon. */
static void read_options(const struct command_line *line, command_option_vec *options)
{
    for (size_t i = 0; i < line->words.count;) {
        if (i == 0 || strcmp(line->words.items[i], ":") == 0)
            i = command_read_options(line, i + 1, LETTERS, words, options);
        else
            i++;
    }
}

/* M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. */
static duration parse_time(const char *text)
{
    static const duration units[] = { DAY, HOUR, MINUTE, SECOND };
    size_t unit = text_matches(text, "*-*") ? 0 : text_matches(text, "*:*:*") ? 1 : 2;
    duration total = 0;

    for (char *end; text && unit < ARRAY_COUNT(units); text = *end ? end + 1 : NULL)
        total += (duration)MIN(strtoul(text, &end, 10), UINT16_MAX) * units[unit++];
    return (total + MINUTE - 1) / MINUTE * MINUTE;
}

static void limit_time(const struct inspection *inspection, const char *text)
{
    duration length = parse_time(text);

    /* One that is overdue has yet to pass, and must not give way to a later one. */
    if (length > 0)
        command_set_limit(inspection,
                          MAX(length, MIN(command_age(inspection) + SECOND, length + LATENESS)));
}

static void limit_wait(struct limit *limit, const char *seconds)
{
    duration length = (duration)MIN(strtoul(seconds ?: "", NULL, 10), UINT32_MAX / 8) * SECOND;

    if (length > 0)
        limit->after_quiet = MIN(limit->after_quiet ?: length, length);
}

/* Some options may be the program's own, so none overrides another. */
static void classify(const struct inspection *inspection)
{
    AUTO(command_line_clear) struct command_line line = command_line_read(inspection);
    AUTO_FREE char *time = command_read_variable(inspection, "SLURM_TIMELIMIT");
    AUTO_FREE char *wait = command_read_variable(inspection, "SLURM_WAIT");
    struct limit *limit = &inspection->process->limit;
    command_option_vec options = { 0 };

    read_options(&line, &options);
    limit->after_quiet = 0;
    VEC_EACH (option, &options) {
        if (option->code == 't')
            limit_time(inspection, option->value);
        else if (option->code == 'W')
            limit_wait(limit, option->value);
    }
    VEC_FREE(&options);
    limit_time(inspection, time);
    if (!limit->after_quiet)
        limit_wait(limit, wait);
}

const struct runtime srun_runtime = {
    .programs = "srun",
    .classify = classify,
};
