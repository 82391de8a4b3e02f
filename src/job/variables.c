#include "job/variables.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"

#define MAX_FILE_SIZE ((size_t)1 << 20)

const char *variables_find(const struct variables *variables, const struct job_variables *names,
                           const char *name)
{
    const char *text = variables->text;

    for (const char *at = text; name && text && at < text + variables->size; at += strlen(at) + 1) {
        const char *end = text_starts_with(at, name) ? at + strlen(name) : "";

        if (*end == '=')
            return end[1] && !text_matches(end + 1, names->no_value) ? end + 1 : NULL;
    }
    return NULL;
}

/* Each line is `Name = 12` or `Name = "text"`. */
static struct variables parse_class_ad(char *rest)
{
    struct variables variables = { 0 };
    FILE *out = alloc_checked(open_memstream(&variables.text, &variables.size));

    for (char *line; (line = strsep(&rest, "\r\n"));) {
        char *value = strstr(line, " = ");

        if (!value)
            continue;
        *value = '\0';
        value += strlen(" = ");
        if (*value == '"' && text_ends_with(++value, "\""))
            value[strlen(value) - 1] = '\0';
        fprintf(out, "%s=%s%c", line, value, '\0');
    }
    fclose(out);
    return variables;
}

void variables_follow_file(struct variables *variables, const struct job_variables *names)
{
    const char *path = variables_find(variables, names, names->file);
    if (!path)
        return;

    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    AUTO_FREE char *text = alloc_zeroed(MAX_FILE_SIZE + 1, 1);
    variables_clear(variables);
    if (fd >= 0 && pread(fd, text, MAX_FILE_SIZE, 0) > 0)
        *variables = parse_class_ad(text);
}

void variables_clear(struct variables *variables)
{
    free(variables->text);
    *variables = (struct variables){ 0 };
}
