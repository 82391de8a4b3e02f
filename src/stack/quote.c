#include "stack/quote.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/secret.h"
#include "base/text.h"
#include "model/own_code.h"
#include "os/exposure.h"
#include "os/proc.h"

#define MAX_QUOTES 64
#define MAX_FILE_SIZE (4 << 20)
#define MAX_LENGTH 200
#define MAX_MASKED 4096 /* more than is shown, as a secret that is cut short is not recognised */

/* Grid Engine runs a copy that all can read, whatever the mode of the script was. */
#define SPOOLED_SCRIPTS "*/job_scripts/[0-9]*"

static char *path_in(const struct target *target, const char *path)
{
    return alloc_format("/proc/%d/%s/%s", target->tid, *path == '/' ? "root" : "cwd", path);
}

/* When the frame's code was compiled or loaded, at the latest, in seconds since the epoch. */
static time_t made_by(const struct target *target, const struct frame *frame)
{
    struct timespec now, uptime;
    struct stat module;

    clock_gettime(CLOCK_REALTIME, &now);
    clock_gettime(CLOCK_BOOTTIME, &uptime);

    /* Two times are cut to whole seconds here. */
    time_t started = now.tv_sec - uptime.tv_sec + 2 +
                     (time_t)target->process->sample.start_time / sysconf(_SC_CLK_TCK);
    AUTO_FREE char *path = frame->module ? path_in(target, frame->module->path) : NULL;
    return path && stat(path, &module) == 0 ? MIN(started, module.st_mtime) : started;
}

/* A file that has been edited since may have anything on that line. */
static char *read_file(const struct target *target, const struct frame *frame, bool *is_private)
{
    AUTO_FREE char *path = path_in(target, frame->file);
    struct stat status;
    AUTO_CLOSE int fd = proc_open_regular(path, &status);

    if (fd < 0 || status.st_size == 0 || status.st_size > MAX_FILE_SIZE ||
        status.st_mtime > made_by(target, frame))
        return NULL;
    *is_private = text_matches(frame->file, SPOOLED_SCRIPTS) || !exposure_is_public(fd);
    return proc_slurp_fd(fd, NULL);
}

static const char *read_line(const struct code *code, const struct frame *frame, bool *is_private)
{
    AUTO_FREE char *text = read_file(code->target, frame, is_private);
    char *rest = text, *line = NULL;

    if (text && strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        rest += strlen(BYTE_ORDER_MARK);
    for (unsigned number = 0; number < frame->line && (line = strsep(&rest, "\n"));)
        number++;
    if (!line)
        return NULL;
    line += strspn(line, " \t");
    line[MIN(strcspn(line, "\r"), MAX_MASKED)] = '\0';

    AUTO_FREE char *masked = secret_mask(line);
    masked[strnlen(masked, MAX_LENGTH)] = '\0';
    return *masked ? catalog_string(code->images.catalog, masked) : NULL;
}

static const struct quote *find_quote(struct quotes *quotes, const struct frame *frame)
{
    VEC_EACH (quote, &quotes->known) {
        if (quote->file == frame->file && quote->line == frame->line)
            return quote;
    }
    if (quotes->known.count == (quotes->most ?: MAX_QUOTES) || quotes->code->library->closed)
        return NULL;

    struct quote quote = { .file = frame->file, .line = frame->line };
    quote.text = read_line(quotes->code, frame, &quote.is_private);
    return VEC_PUSH(&quotes->known, quote);
}

const struct stack *quote_add(struct quotes *quotes, const struct stack *stack)
{
    const struct frame *own = stack_find_own(stack, 0);
    const struct quote *quote = own && own->file && own->line ? find_quote(quotes, own) : NULL;
    struct frame frames[STACK_MAX_FRAMES];

    if (!quote || !quote->text)
        return stack;
    memcpy(frames, stack->frames, stack->count * sizeof *frames);
    frames[own - stack->frames].source = quote->text;
    frames[own - stack->frames].is_private = quote->is_private;
    return catalog_stack(
        quotes->code->images.catalog,
        &(struct stack){ frames, stack->count, stack->complete, stack->truncated });
}

void quotes_clear(struct quotes *quotes)
{
    VEC_FREE(&quotes->known);
}
