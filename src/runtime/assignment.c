#include "runtime/assignment.h"

#include <fcntl.h>
#include <string.h>

#include "base/alloc.h"
#include "base/secret.h"
#include "base/text.h"
#include "os/proc.h"
#include "rules/match.h"

#define MAX_ASSIGNMENTS 256 /* of one thread */
#define MAX_LENGTH 300

void assignment_add(const struct inspection *inspection, struct thread *thread, pid_t child,
                    const char *text)
{
    AUTO_FREE char *masked = secret_mask(text);

    masked[strnlen(masked, MAX_LENGTH)] = '\0';
    if (thread->assignments.count < MAX_ASSIGNMENTS)
        VEC_PUSH(&thread->assignments,
                 { catalog_string(inspection->snapshot->catalog, masked), child });
}

/* Each {A|B} becomes the first of these variables that can be read. NULL if one has none. */
static char *fill_in(const struct inspection *inspection, const struct thread *thread,
                     const char *template, assignment_reader *reader)
{
    AUTO_FREE char *copy = alloc_string(template);
    AUTO_FREE char *filled = alloc_string("");

    for (char *rest = copy; rest;) {
        const char *words = strsep(&rest, "{");
        char *names = strsep(&rest, "}");
        AUTO_FREE char *value = names ? NULL : alloc_string("");

        while (!value && names)
            value = reader(inspection, thread, strsep(&names, "|"));
        if (!value)
            return NULL;
        if (*value || strcmp(words, ", ") != 0)
            alloc_replace(&filled, alloc_format("%s%s%s", filled, words, value));
    }
    return TAKE(filled);
}

static void add_with_children(const struct inspection *inspection, struct thread *thread,
                              const char *text)
{
    AUTO_FREE char *children = proc_slurp(AT_FDCWD, NULL, "/proc/%d/task/%d/children",
                                          inspection->process->pid, thread->tid);
    pid_t child;

    assignment_add(inspection, thread, 0, text);
    for (char *at = children; at && (child = (pid_t)strtol(at, &at, 10)) > 0;)
        assignment_add(inspection, thread, child, text);
}

void assignment_add_by_rules(const struct inspection *inspection, assignment_reader *reader)
{
    struct process *process = inspection->process;

    VEC_EACH (thread, &process->threads) {
        const struct rule *applied = NULL;

        VEC_EACH (rule, inspection->rules) {
            const char *template = (*rule)->keys[KEY_INPUT];

            if (!template || (applied && rule_is_of_same_file(applied, *rule)) ||
                !match_process(*rule, process) || !match_thread(*rule, process, thread))
                continue;

            AUTO_FREE char *text = fill_in(inspection, thread, template, reader);
            if (text) {
                add_with_children(inspection, thread, text);
                applied = *rule;
            }
        }
    }
}
