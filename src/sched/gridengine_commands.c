/* Grid Engine's qstat, qalter, qdel and qmod. */
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/labels.h"
#include "base/text.h"
#include "sched/control.h"
#include "sched/qstat_xml.h"

#define RERUN_REFUSED 2        /* JB_restart after qsub -r n */
#define TYPES_INTERACTIVE 0x1e /* in JB_type: qsh, qlogin, and qrsh with a command and without */
#define STATUS_RUNNING 128     /* JAT_status */

static int find_number(const char *xml, const char *name)
{
    AUTO_FREE char *text = qstat_xml_text(xml, name);

    return text_count(text);
}

/* An array's tasks share one context, so each has variables of its own. */
static char *name_variable(const struct job_record *record, const char *name)
{
    return alloc_format("%s%s%s", name, record->task ? "_" : "", record->task ?: "");
}

static void read_context(struct job_record *record, const char *job)
{
    AUTO_FREE char *context = qstat_xml_next(&job, "JB_context");
    AUTO_FREE char *counter = name_variable(record, "hangdog_requeues");
    AUTO_FREE char *note = name_variable(record, "hangdog");
    const char *rest = context;

    for (char *variable; (variable = qstat_xml_next(&rest, "context_list")); free(variable)) {
        AUTO_FREE char *name = qstat_xml_text(variable, "VA_variable");
        AUTO_FREE char *value = qstat_xml_text(variable, "VA_value");

        if (text_matches(name, counter))
            record->requeues = find_number(variable, "VA_value");
        if (text_matches(name, note))
            alloc_replace(&record->note, alloc_format(CONTROL_PREFIX "%s", value ?: ""));
        if (text_matches(name, CONTROL_KEEP_NAME))
            record->is_kept = job_overrides_spare(value ?: "");
        if (text_matches(name, CONTROL_FINISH_NAME))
            record->finish = job_overrides_wish(value ?: "");
    }
}

static bool is_of_job(const struct job_record *record, const char *row)
{
    AUTO_FREE char *id = qstat_xml_text(row, "JB_job_number"), *task = qstat_xml_text(row, "tasks");

    return text_matches(id, record->id) && strcmp(task ?: "", record->task ?: "") == 0;
}

struct rows {
    struct labels hosts;
    char *master; /* QUEUE@HOST of the job's script */
    int count, slots;
};

static void rows_clear(struct rows *rows)
{
    labels_clear(&rows->hosts);
    free(rows->master);
}

/* `instance` is the QUEUE@HOST of rows that name none. */
static void add_rows(struct rows *rows, const struct job_record *record, const char *xml,
                     const char *instance)
{
    for (char *row; (row = qstat_xml_next(&xml, "job_list")); free(row)) {
        AUTO_FREE char *own = qstat_xml_text(row, "queue_name");
        const char *queue = own ?: instance ?: "", *at = strchr(queue, '@');

        if (!at || !is_of_job(record, row))
            continue;
        labels_add(&rows->hosts, at + 1);
        if (!rows->master || strstr(row, "<master>MASTER<"))
            alloc_replace(&rows->master, alloc_string(queue));
        rows->count++;
        rows->slots += find_number(row, "slots");
    }
}

/* Without -g t a parallel job's rows have all its slots; with it, there is a row for each. */
static char *read_rows(struct control *control, const struct job_record *record,
                       const char *grouping, struct rows *rows)
{
    AUTO_FREE char *output = NULL;
    char *failure = control_run(control, record, QSTAT_ROWS(grouping, record->facts.user), &output);
    const char *rest = failure ? NULL : output;

    for (char *group; (group = qstat_xml_next(&rest, "Queue-List")); free(group)) {
        AUTO_FREE char *instance = qstat_xml_text(group, "name");

        add_rows(rows, record, group, instance);
    }
    add_rows(rows, record, rest, NULL);
    return failure;
}

/* By qstat -j, which no default filters. */
static bool has_started(const struct job_record *record, const char *job)
{
    AUTO_FREE char *tasks = qstat_xml_next(&job, "JB_ja_tasks");
    const char *rest = tasks;
    bool found = false;

    for (char *task; !found && (task = qstat_xml_next(&rest, "ulong_sublist")); free(task)) {
        AUTO_FREE char *number = qstat_xml_text(task, "JAT_task_number");

        found = text_matches(number, record->task ?: "1") &&
                find_number(task, "JAT_status") == STATUS_RUNNING;
    }
    return found;
}

/* As qsub(1) says of -o. The owner's home is left as the place that a relative path starts from. */
static char *expand_path(const struct job_record *record, const char *host, const char *path)
{
    const struct {
        const char *name, *value;
    } variables[] = {
        { "$USER", record->facts.user },     { "$JOB_ID", record->id },
        { "$JOB_NAME", record->facts.name }, { "$HOSTNAME", host },
        { "$TASK_ID", record->task ?: "0" },
    };
    struct text text;
    FILE *out = text_begin(&text);

    if (text_matches(path, "~|~/*|$HOME|$HOME/*")) {
        fputc('.', out);
        path += strcspn(path, "/");
    } else if (*path != '/') {
        fprintf(out, "%s/", record->directory ?: ".");
    }
    while (*path) {
        const char *start = path;

        ARRAY_EACH (variable, variables) {
            if (path == start && variable->value && text_starts_with(path, variable->name)) {
                fputs(variable->value, out);
                path += strlen(variable->name);
            }
        }
        if (path == start)
            fputc(*path++, out);
    }
    return text_end(&text);
}

static char *find_output(const struct job_record *record, const char *host, const char *job)
{
    AUTO_FREE char *paths = qstat_xml_next(&job, "JB_stdout_path_list");
    AUTO_FREE char *path = qstat_xml_text(paths, "PN_path");

    return expand_path(record, host, path ?: "");
}

/*
 * Grid Engine knows nothing of GPUs: a site defines a consumable, by a name such as `gpu`, `ngpus`
 * or `gpu_a100`. One that is taken for each slot may be asked for in fractions.
 */
static int count_gpus(const struct job_identity *facts, const char *job)
{
    AUTO_FREE char *requests = qstat_xml_next(&job, "JB_hard_resource_list");
    const int takers[] = { 0, facts->cpus, 1, facts->nodes }; /* by CE_consumable */
    const char *rest = requests;
    double most = 0;

    for (char *request; (request = qstat_xml_next(&rest, "qstat_l_requests")); free(request)) {
        AUTO_FREE char *name = qstat_xml_text(request, "CE_name");
        AUTO_FREE char *value = qstat_xml_text(request, "CE_stringval");
        size_t kind = (size_t)find_number(request, "CE_consumable");

        if (name && value && strcasestr(name, "gpu") && !strcasestr(name, "mem") &&
            !strcasestr(name, "ram") && !value[strspn(value, "0123456789.")] &&
            kind < ARRAY_COUNT(takers))
            most = MAX(most, MIN(strtod(value, NULL), INT32_MAX) * takers[kind]);
    }
    return (int)MIN(most + 0.5, INT32_MAX);
}

static char *find_places(struct control *control, struct job_record *record, const char *job)
{
    AUTO(rows_clear) struct rows whole = { 0 }, tasks = { 0 };
    bool is_parallel = strstr(job, "<JB_pe>");
    struct rows *rows = is_parallel ? &tasks : &whole;
    char *failure = read_rows(control, record, "d", &whole);

    if (!failure && is_parallel)
        failure = read_rows(control, record, "t", &tasks);
    if (failure)
        return failure;
    if (rows->count < (is_parallel ? MAX(whole.slots, 1) : 1) && has_started(record, job))
        return alloc_string("qstat -j has it running, but qstat does not list it all; take any -j, "
                            "-pe, -qs or -U out of the sge_qstat files");

    char *host = rows->master;
    record->state = host ? RECORD_RUNNING : RECORD_ABSENT;
    if (!host)
        return NULL;
    record->facts.queue = alloc_string(strsep(&host, "@"));
    record->facts.output = find_output(record, host, job);
    record->facts.cpus = whole.slots;
    VEC_EACH (name, &rows->hosts.names)
        VEC_PUSH(&record->hosts, alloc_string(*name));
    record->facts.nodes = (int)record->hosts.count;
    record->facts.node_list = labels_fold(&rows->hosts, LABELS_AS_HOSTS);
    record->facts.gpus = count_gpus(&record->facts, job);
    return NULL;
}

static char *describe(struct control *control, struct job_record *record)
{
    AUTO_FREE char *job = NULL;

    record->handle =
        record->task ? alloc_format("%s.%s", record->id, record->task) : alloc_string(record->id);

    char *failure =
        control_run(control, record, CONTROL_ARGV("qstat", "-xml", "-j", record->id), &job);
    if (job && strstr(job, "<unknown_jobs")) {
        record->state = RECORD_ABSENT;
        free(failure);
        return NULL;
    }
    record->facts.user = failure || !job ? NULL : qstat_xml_text(job, "JB_owner");
    if (!record->facts.user)
        return failure ?: alloc_string("qstat did not name the job's owner");

    AUTO_FREE char *uid = qstat_xml_text(job, "JB_uid");
    record->owner = uid ? (uid_t)strtoul(uid, NULL, 10) : (uid_t)-1;
    record->facts.name = qstat_xml_text(job, "JB_job_name");
    record->facts.account = qstat_xml_text(job, "JB_account");
    record->directory = qstat_xml_text(job, "JB_cwd");
    record->facts.script = qstat_xml_text(job, "JB_script_file");
    record->facts.is_interactive = find_number(job, "JB_type") & TYPES_INTERACTIVE;
    record->may_requeue = find_number(job, "JB_restart") != RERUN_REFUSED;
    read_context(record, job);
    return find_places(control, record, job);
}

/* A comma would start another variable, and qalter gives '=' and quotes meanings too. */
static char *set_variable(struct control *control, const struct job_record *record,
                          const char *name, const char *value)
{
    AUTO_FREE char *variable = name_variable(record, name);
    AUTO_FREE char *setting = alloc_format("%s=%s", variable, value);

    for (char *at = setting + strlen(variable) + 1; (at = strpbrk(at, ",=\"'"));)
        *at = *at == ',' ? ';' : ' ';
    return control_run(control, record, CONTROL_ARGV("qalter", "-ac", setting, record->id), NULL);
}

static char *annotate(struct control *control, const struct job_record *record, const char *line)
{
    return set_variable(control, record, "hangdog", line + strlen(CONTROL_PREFIX));
}

static char *cancel(struct control *control, const struct job_record *record)
{
    return control_run(control, record, CONTROL_ARGV("qdel", record->handle), NULL);
}

/* Grid Engine does not count reruns, and qmod exits with 0 when it refuses one. */
static char *requeue(struct control *control, const struct job_record *record)
{
    AUTO_FREE char *count = alloc_format("%u", (unsigned)record->requeues + 1);
    AUTO_FREE char *answer = NULL;
    char *failure =
        set_variable(control, record, "hangdog_requeues", count)
            ?: control_run(control, record, CONTROL_ARGV("qmod", "-rj", record->handle), &answer);

    if (failure || strstr(answer, "Pushed rescheduling"))
        return failure;
    return alloc_format("qmod refused: %.*s", (int)strcspn(answer, "\n"), answer);
}

static int find_step(const char *job)
{
    AUTO_FREE char *range = qstat_xml_next(&job, "JB_ja_structure");

    return find_number(range, "RN_step");
}

/* With -hold_jid_ad and the same steps, only the task of the same number waits for this one. */
static bool is_in_step(struct control *control, const struct job_record *record, const char *job,
                       const char *id)
{
    AUTO_FREE char *other = NULL;
    AUTO_FREE char *failure =
        control_run(control, record, CONTROL_ARGV("qstat", "-xml", "-j", id), &other);

    return !failure && find_step(other) == find_step(job);
}

static void list_successors(FILE *out, struct control *control, const struct job_record *record,
                            const char *job, bool by_task)
{
    const char *rest = job;
    AUTO_FREE char *list =
        qstat_xml_next(&rest, by_task ? "JB_ja_ad_successor_list" : "JB_jid_successor_list");

    rest = list;
    for (char *id; (id = qstat_xml_next(&rest, "JRE_job_number")); free(id)) {
        fprintf(out, ",%s", id);
        if (by_task && record->task && is_in_step(control, record, job, id))
            fprintf(out, ".%s", record->task);
    }
}

/* They may be other users'. A context belongs to a whole job, so the tasks' numbers are cut. */
static void explain_hold(struct control *control, const struct job_record *record, const char *ids)
{
    AUTO_FREE char *jobs = alloc_string(ids);
    AUTO_FREE char *note =
        alloc_format("hangdog_held=job %s hung; qrls lets this one start anyway", record->handle);

    for (char *dot = jobs; (dot = strchr(dot, '.'));) {
        const char *rest = dot + strcspn(dot, ",");

        memmove(dot, rest, strlen(rest) + 1);
    }
    free(control_run(control, record, CONTROL_ARGV("qalter", "-ac", note, jobs), NULL));
}

/* -hold_jid waits only for a job to be gone. A user's hold is one that the owner can lift. */
static char *hold_dependants(struct control *control, const struct job_record *record, char **ids)
{
    AUTO_FREE char *job = NULL;
    char *failure =
        control_run(control, record, CONTROL_ARGV("qstat", "-xml", "-j", record->id), &job);
    struct text text;

    if (failure)
        return failure;
    list_successors(text_begin(&text), control, record, job, false);
    list_successors(text.out, control, record, job, true);

    AUTO_FREE char *list = text_end(&text);
    if (!*list)
        return NULL;
    *ids = alloc_string(list + 1);
    failure = control_run(control, record, CONTROL_ARGV("qhold", "-h", "u", *ids), NULL);
    if (!failure)
        explain_hold(control, record, *ids);
    return failure;
}

static char *how_to_ask(const struct job_record *record, const char *setting)
{
    return alloc_format("qalter -ac %s %s", setting, record->id);
}

const struct control_commands gridengine_commands = {
    .unset = "SGE_DEBUG_*|SGE_COMMLIB_DEBUG*|SGE_QSTAT_*|LANG=*|LANGUAGE=*|LC_*",
    .describe = describe,
    .annotate = annotate,
    .cancel = cancel,
    .requeue = requeue,
    .hold_dependants = hold_dependants,
    .release = "qrls",
    .how_to_ask = how_to_ask,
};
