#include "render/redact.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

#define BLANK "[redacted]"

static bool is_word(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

/* Only whole words go: a user called "al" must not spoil "finalizer". */
static void blank_word(char **prose, const char *secret)
{
    size_t length = strlen(secret);
    struct text text;

    if (length == 0 || !strstr(*prose, secret))
        return;
    text_begin(&text);
    for (const char *at = *prose; *at;) {
        bool hit = strncmp(at, secret, length) == 0 &&
                   (at == *prose || !is_word(at[-1]) || !is_word(*at)) &&
                   (!is_word(at[length]) || !is_word(at[length - 1]));

        if (hit)
            fputs(BLANK, text.out);
        else
            fputc(*at, text.out);
        at += hit ? length : 1;
    }
    alloc_replace(prose, text_end(&text));
}

/* Any other path, up to the next space. */
static void blank_paths(char **prose)
{
    struct text text;

    text_begin(&text);
    for (const char *at = *prose; *at;) {
        bool is_path = *at == '/' && (at == *prose || strchr(" ([\"'=", at[-1]));

        if (is_path)
            fputs(BLANK, text.out);
        else
            fputc(*at, text.out);
        at += is_path ? strcspn(at, " ") : 1;
    }
    alloc_replace(prose, text_end(&text));
}

static int compare_lengths(const void *a, const void *b)
{
    return COMPARE(strlen(*(char *const *)b), strlen(*(char *const *)a));
}

static void blank_all(char **prose, const struct labels *secrets)
{
    if (!*prose)
        return;

    /* The longest first, as one may be the start of another. */
    AUTO_FREE char **order = alloc_zeroed(secrets->names.count, sizeof *order);
    for (size_t i = 0; i < secrets->names.count; i++)
        order[i] = secrets->names.items[i];
    qsort(order, secrets->names.count, sizeof *order, compare_lengths);
    for (size_t i = 0; i < secrets->names.count; i++)
        blank_word(prose, order[i]);
    blank_paths(prose);
}

static void blank_name(char name[NAME_SIZE], const struct labels *secrets)
{
    AUTO_FREE char *copy = alloc_string(name);

    blank_all(&copy, secrets);
    snprintf(name, NAME_SIZE, "%s", copy);
}

static const struct stack *drop_directories(struct catalog *catalog, const struct stack *stack)
{
    AUTO_FREE struct frame *frames = alloc_zeroed(stack->count, sizeof *frames);

    for (size_t i = 0; i < stack->count; i++) {
        struct frame *frame = &frames[i];

        *frame = stack->frames[i];
        frame->source = NULL;
        if (frame->file)
            frame->file = catalog_string(catalog, text_basename(frame->file));
        if (frame->module)
            frame->module =
                catalog_module(catalog, frame_module_name(frame), frame->module->build_id);

        /* Node's compiled functions are named with their script's whole path. */
        const char *path = frame->function
                               ? strstr(frame->function, " /") ?: strstr(frame->function, " file:/")
                               : NULL;
        if (path) {
            AUTO_FREE char *name = alloc_format("%.*s %s", (int)(path - frame->function),
                                                frame->function, text_basename(path));
            frame->function = catalog_string(catalog, name);
        }
    }
    return catalog_stack(
        catalog, &(struct stack){ frames, stack->count, stack->complete, stack->truncated });
}

/* Those of locks in memory and of nameless pipes say nothing of anyone. */
static bool is_secret(const char *object)
{
    return object && (strchr(object, ' ') || !text_matches(object, "0x*|pipe:*"));
}

static void redact_position(struct catalog *catalog, const struct stack **stack, struct wait *wait,
                            struct labels *secrets)
{
    if (*stack)
        *stack = drop_directories(catalog, *stack);
    if (is_secret(wait->object)) {
        labels_add(secrets, wait->object);
        alloc_replace(&wait->object, NULL);
    }
}

static void redact_blame(struct finding *finding, const struct labels *secrets)
{
    VEC_EACH (place, &finding->blame) {
        alloc_replace(&place->source, NULL);
        blank_all(&place->task, secrets);
        if (place->file)
            alloc_replace(&place->file, alloc_string(text_basename(place->file)));
    }
}

static void redact_threads(struct snapshot *snapshot, const struct labels *identities,
                           struct labels *secrets)
{
    VEC_EACH (process, &snapshot->processes) {
        blank_name(process->name, identities);
        VEC_EACH (thread, &process->threads) {
            blank_name(thread->name, identities);
            blank_name(thread->runtime_name, identities);
            redact_position(snapshot->catalog, &thread->stack, &thread->wait, secrets);
        }
        VEC_EACH (task, &process->tasks) {
            blank_name(task->name, identities);
            redact_position(snapshot->catalog, &task->stack, &task->wait, secrets);
        }
    }
}

void redact_report(struct report *report, struct labels *hosts)
{
    AUTO(labels_clear) struct labels identities = { 0 };
    AUTO(labels_clear) struct labels secrets = { 0 };
    struct job_identity *job = &report->snapshot.job;
    AUTO_FREE char *short_host =
        alloc_format("%.*s", (int)strcspn(report->snapshot.host, "."), report->snapshot.host);

    labels_add(&identities, report->snapshot.host);
    labels_add(&identities, short_host);
    VEC_EACH (process, &report->snapshot.processes) {
        if (process->host)
            labels_add(&identities, process->host);
        process->host = NULL;
    }
    if (job->node_list && labels_unfold(&identities, job->node_list, MAX_NODES))
        labels_add(&identities, job->node_list);
    if (job->user)
        labels_add(&identities, job->user);
    redact_threads(&report->snapshot, &identities, &secrets);
    VEC_EACH (name, &identities.names)
        labels_add(&secrets, *name);

    VEC_EACH (finding, &report->judgement.findings) {
        blank_all(&finding->summary, &secrets);
        redact_blame(finding, &secrets);
        VEC_EACH (line, &finding->evidence)
            blank_all(line, &secrets);
        if (finding->advice)
            blank_paths(&finding->advice);
    }
    VEC_EACH (warning, &report->snapshot.warnings)
        blank_all(warning, &secrets);

    char *program = job->command.count ? alloc_string(text_basename(job->command.items[0])) : NULL;
    string_vec_clear(&job->command);
    if (program) {
        /* A process may have written its arguments over its name. */
        program[strcspn(program, " ")] = '\0';
        blank_all(VEC_PUSH(&job->command, program), &identities);
    }
    alloc_replace(&job->user, NULL);
    alloc_replace(&job->name, NULL);
    alloc_replace(&job->queue, NULL);
    alloc_replace(&job->account, NULL);
    alloc_replace(&job->node_list, NULL);
    alloc_replace(&job->output, NULL);
    alloc_replace(&report->snapshot.host,
                  alloc_format("host%zu", labels_add(hosts, report->snapshot.host) + 1));
}
