/* The limits that srun puts on its step. */
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/command.h"

/* slurmctld looks at steps' times every 30 s, in whole minutes, and KillWait follows. */
#define LATENESS (2 * MINUTE)

struct option_name {
    char letter;
    const char *word, *variable;
};

/* Which options take a value is not known, so any word that follows one may be its value. */
static bool starts_command(char *const *word)
{
    return **word != '-' && strcmp(*word, ":") != 0 && (*word[-1] != '-' || strchr(word[-1], '='));
}

/* The last value that the option is given, or else the variable's. The caller owns it. */
static char *read_option(const struct inspection *inspection, const struct command_line *line,
                         struct option_name name)
{
    AUTO_FREE char *bare = alloc_format("-%c|%s", name.letter, name.word);
    AUTO_FREE char *joined = alloc_format("-%c[0-9]*|%s=*", name.letter, name.word);
    const char *value = NULL;

    for (size_t i = 1; i < line->words.count && !starts_command(&line->words.items[i]); i++) {
        const char *word = line->words.items[i];

        if (text_matches(line->words.items[i - 1], bare))
            value = word;
        else if (text_matches(word, joined))
            value = word + strcspn(word, "0123456789");
    }
    return value ? alloc_string(value) : command_read_variable(inspection, name.variable);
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

static void classify(const struct inspection *inspection)
{
    AUTO(command_line_clear) struct command_line line = command_line_read(inspection);
    AUTO_FREE char *time =
        read_option(inspection, &line, (struct option_name){ 't', "--time", "SLURM_TIMELIMIT" });
    AUTO_FREE char *wait =
        read_option(inspection, &line, (struct option_name){ 'W', "--wait", "SLURM_WAIT" });
    duration length = parse_time(time);

    if (length > 0)
        command_set_limit(inspection, MAX(length, MIN(command_age(inspection), length + LATENESS)));
    inspection->process->limit.after_quiet =
        (duration)MIN(strtoul(wait ?: "", NULL, 10), UINT32_MAX / 8) * SECOND;
}

const struct runtime srun_runtime = {
    .programs = "srun",
    .classify = classify,
};
