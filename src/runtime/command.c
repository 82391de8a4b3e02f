#include "runtime/command.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "job/variables.h"
#include "os/proc.h"

/* An option may follow a list of thousands of hosts. */
#define WHOLE_COMMAND (256 << 10)

/* "timeout", from "/usr/bin/timeout" or "--coreutils-prog=timeout". */
static const char *applet_of(const char *word)
{
    return text_starts_with(word, "--coreutils-prog=") ? strchr(word, '=') + 1
                                                       : text_basename(word);
}

struct command_line command_line_read(const struct inspection *inspection)
{
    struct command_line line = { .name = text_basename(inspection->target->program), .first = 1 };

    target_read_command(inspection->target, WHOLE_COMMAND, &line.words);
    if (!text_matches(line.name, MULTICALL_PROGRAMS))
        return line;

    /* A shell that runs an applet without an exec changes only the process's name. */
    bool is_named = !text_matches(inspection->process->name, MULTICALL_PROGRAMS);
    line.name = inspection->process->name;
    line.first = 0;
    for (size_t i = 0; i < line.words.count && !line.first; i++) {
        const char *applet = applet_of(line.words.items[i]);

        if (text_matches(applet, MULTICALL_PROGRAMS "|--*"))
            continue;
        if (is_named && strcmp(applet, line.name) != 0)
            break;
        line.name = applet;
        line.first = i + 1;
    }
    return line;
}

void command_line_clear(struct command_line *line)
{
    string_vec_clear(&line->words);
}

size_t command_read_options(const struct command_line *line, size_t first, const char *letters,
                            const struct option *words, command_option_vec *options)
{
    if (first == 0 || first >= line->words.count)
        return first;

    char *const *argv = line->words.items + first - 1;
    int argc = (int)(line->words.count - first + 1);

    optind = opterr = 0;
    for (int code; (code = getopt_long(argc, argv, letters, words, NULL)) != -1;) {
        VEC_PUSH(options, (struct command_option){ code, optarg });
        if (code == '?' && !optopt && optind < argc && *argv[optind] != '-' &&
            !strchr(argv[optind - 1], '='))
            optind++;
    }
    return first - 1 + (size_t)optind;
}

const char *command_name(const struct inspection *inspection)
{
    AUTO(command_line_clear)
    struct command_line line = { .name = text_basename(inspection->target->program) };

    if (text_matches(line.name, MULTICALL_PROGRAMS))
        line = command_line_read(inspection);
    return catalog_string(inspection->snapshot->catalog, line.name);
}

char *command_read_variable(const struct inspection *inspection, const char *name)
{
    AUTO(variables_clear) struct variables all = { 0 };

    all.text = proc_slurp(AT_FDCWD, &all.size, "/proc/%d/environ", inspection->target->tid);
    return alloc_string_or_null(variables_find(&all, &(struct job_variables){ 0 }, name));
}

/* A process's own start is that of its fork, which may be long before a shell's exec of it. */
duration command_age(const struct inspection *inspection)
{
    uint64_t start = UINT64_MAX;
    struct timespec now;

    VEC_EACH (child, &inspection->snapshot->processes) {
        if (child->ppid == inspection->process->pid)
            start = MIN(start, child->sample.start_time);
    }
    if (start == UINT64_MAX)
        start = inspection->process->sample.start_time;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return duration_from_timespec(now) - (duration)start * (SECOND / sysconf(_SC_CLK_TCK));
}

void command_set_limit(const struct inspection *inspection, duration length)
{
    struct limit *limit = &inspection->process->limit;
    duration now = duration_now(), due_at = MAX(1, now + length - command_age(inspection));

    if (limit->due_at < now)
        limit->due_at = MAX(limit->due_at, due_at);
    else if (due_at >= now)
        limit->due_at = MIN(limit->due_at, due_at);
}
