/* Slurm's squeue, scontrol and scancel. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>

#include "base/alloc.h"
#include "base/labels.h"
#include "base/text.h"
#include "sched/control.h"

#define NO_TASK "4294967294"
#define WIDEST_NUMBER 10

enum column {
    JOB_ID,
    ARRAY_ID,
    ARRAY_TASK,
    LEADER_ID,
    COMMAND,
    STATE,
    UID,
    USER,
    NAME,
    PARTITION,
    ACCOUNT,
    CPUS,
    NODES,
    NODE_LIST,
    DIRECTORY,
    RESTARTS,
    MAY_REQUEUE,
    IS_BATCH,
    COMMENT,
    ADMIN_COMMENT,
    BATCH_HOST,
    OUTPUT,
    ERRORS,
    TASKS,
    SOCKETS,
    ALLOCATED,
    PER_JOB,
    PER_NODE,
    PER_SOCKET,
    PER_TASK,
    COLUMNS,
};

static const char *const column_names[COLUMNS] = {
    [JOB_ID] = "JobID",
    [ARRAY_ID] = "ArrayJobID",
    [ARRAY_TASK] = "ArrayTaskID",
    [LEADER_ID] = "HetJobID",
    [COMMAND] = "Command",
    [STATE] = "State",
    [UID] = "UserID",
    [USER] = "UserName",
    [NAME] = "Name",
    [PARTITION] = "Partition",
    [ACCOUNT] = "Account",
    [CPUS] = "NumCPUs",
    [NODES] = "NumNodes",
    [NODE_LIST] = "NodeList",
    [DIRECTORY] = "WorkDir",
    [RESTARTS] = "RestartCnt",
    [MAY_REQUEUE] = "Requeue",
    [IS_BATCH] = "BatchFlag",
    [COMMENT] = "Comment",
    [ADMIN_COMMENT] = "admin_comment",
    [BATCH_HOST] = "BatchHost",
    [OUTPUT] = "StdOut",
    [ERRORS] = "StdErr",
    [TASKS] = "NumTasks",
    [SOCKETS] = "Sockets",
    [ALLOCATED] = "tres-alloc",
    [PER_JOB] = "tres-per-job",
    [PER_NODE] = "tres-per-node",
    [PER_SOCKET] = "tres-per-socket",
    [PER_TASK] = "tres-per-task",
};

static char *name_columns(const char *separator)
{
    struct text text;
    FILE *out = text_begin(&text);

    fputs("SQUEUE_FORMAT2=", out);
    for (size_t i = 0; i < COLUMNS; i++)
        fprintf(out, "%s%s:%s", i ? "," : "", column_names[i], separator);
    return text_end(&text);
}

static bool split_row(char **rest, const char *separator, const char **row)
{
    *rest += **rest == '\n';
    for (size_t i = 0; i < COLUMNS; i++) {
        char *end = strstr(*rest, separator);

        if (!end)
            return false;
        *end = '\0';
        row[i] = *rest;
        *rest = end + strlen(separator);
    }
    return true;
}

static char *copy_value(const char *value)
{
    return *value && !text_matches(value, "(null)|N/A") ? alloc_string(value) : NULL;
}

/* As sbatch(1) says of a filename pattern, for the batch step. */
static char *expand_path(const char *const *row, const char *path)
{
    const struct {
        const char *letters, *value;
        bool is_padded;
    } symbols[] = {
        { "jJ", row[JOB_ID], true },
        { "A", row[ARRAY_ID], true },
        { "a", text_matches(row[ARRAY_TASK], "[0-9]*") ? row[ARRAY_TASK] : NO_TASK, true },
        { "nt", "0", true },
        { "N", row[BATCH_HOST], false },
        { "s", "batch", false },
        { "u", row[USER], false },
        { "x", row[NAME], false },
        { "%", "%", false },
    };
    bool is_literal = strchr(path, '\\');
    struct text text;
    FILE *out = text_begin(&text);

    while (*path) {
        const char *start = path, *letter = path + 1 + strspn(path + 1, "0123456789");

        ARRAY_EACH (symbol, symbols) {
            if (is_literal || *start != '%' || !*letter || !strchr(symbol->letters, *letter))
                continue;
            for (int width = symbol->is_padded ? MIN(text_count(start + 1), WIDEST_NUMBER) : 0;
                 width > (int)strlen(symbol->value); width--)
                fputc('0', out);
            fputs(symbol->value, out);
            path = letter + 1;
        }
        if (path == start && *path++ != '\\')
            fputc(*start, out);
    }
    return text_end(&text);
}

/* Nothing says whether the job appends. For a task of an array, squeue gets the default wrong. */
static void list_emptied(struct job_record *record, const char *const *row, bool is_task)
{
    AUTO_FREE char *usual = alloc_format("%s/slurm-%s.out", row[DIRECTORY], row[JOB_ID]);

    if (is_task && strcmp(row[OUTPUT], usual) == 0)
        VEC_PUSH(&record->emptied, alloc_format("%s/slurm-%s.out", row[DIRECTORY], record->handle));
    VEC_PUSH(&record->emptied, expand_path(row, row[OUTPUT]));
    if (*row[ERRORS] == '/' && strcmp(row[ERRORS], row[OUTPUT]) != 0)
        VEC_PUSH(&record->emptied, expand_path(row, row[ERRORS]));
}

/*
 * By version and column, an item is "gpu:2", "gres:gpu:a100:2" or "gres/gpu:a100=2", and a count of
 * 1 may be left out. Where all GPUs are listed beside those of each type, they are the same ones.
 */
static double count_listed_gpus(const char *list)
{
    AUTO_FREE char *text = alloc_string(list);
    double all = 0, typed = 0;

    for (char *rest = text, *item; (item = strsep(&rest, ","));) {
        item += text_matches(item, "gres[:/]*") ? strlen("gres/") : 0;
        if (strcmp(strsep(&item, ":="), "gpu") != 0)
            continue;

        const char *first = strsep(&item, ":=") ?: "1";
        bool is_count = !item && !first[strspn(first, "0123456789")];
        *(is_count ? &all : &typed) += text_count(is_count ? first : item ?: "1");
    }
    return MAX(all, typed);
}

/* What is allocated has GPUs only if the site accounts for them. Otherwise the request must do. */
static int count_gpus(const char *const *row, int others)
{
    double nodes = text_count(row[NODES]), count = count_listed_gpus(row[ALLOCATED]);
    const double requests[] = {
        count_listed_gpus(row[PER_JOB]),
        count_listed_gpus(row[PER_NODE]) * nodes,
        count_listed_gpus(row[PER_SOCKET]) * nodes * text_count(row[SOCKETS]),
        count_listed_gpus(row[PER_TASK]) * text_count(row[TASKS]),
    };

    ARRAY_EACH (request, requests)
        count = MAX(count, *request);
    return (int)MIN(count + others, INT32_MAX);
}

static void read_comment(struct job_record *record, const char *comment)
{
    record->is_kept |= strcasestr(comment, CONTROL_KEEP) != NULL;
    if (strcasestr(comment, CONTROL_FINISH_NAME "=no"))
        record->finish = WISH_NO;
    else if (strcasestr(comment, CONTROL_FINISH))
        record->finish = MAX(record->finish, WISH_YES);
}

/* Its arguments follow it, with no quotes. Blanks in the job's directory are told from those. */
static char *find_script(const char *command, const char *directory)
{
    size_t length = text_starts_with(command, directory) ? strlen(directory) : 0;

    return alloc_format("%.*s", (int)(length + strcspn(command + length, " ")), command);
}

static void take_row(struct job_record *record, const char *const *row)
{
    AUTO_FREE char *task = copy_value(row[ARRAY_TASK]);
    AUTO_FREE char *command = copy_value(row[COMMAND]);

    record->state = strcmp(row[STATE], "RUNNING") == 0 ? RECORD_RUNNING : RECORD_ABSENT;
    alloc_replace(&record->handle,
                  task ? alloc_format("%s_%s", row[ARRAY_ID], task) : alloc_string(row[JOB_ID]));
    record->owner = (uid_t)strtoul(row[UID], NULL, 10);
    record->facts = (struct job_identity){
        .user = copy_value(row[USER]),
        .name = alloc_string(row[NAME]),
        .queue = copy_value(row[PARTITION]),
        .account = copy_value(row[ACCOUNT]),
        .script =
            text_count(row[IS_BATCH]) && command ? find_script(command, row[DIRECTORY]) : NULL,
        .cpus = text_count(row[CPUS]),
        .gpus = count_gpus(row, 0),
        .nodes = text_count(row[NODES]),
        .node_list = copy_value(row[NODE_LIST]),
        .leader_id = copy_value(row[LEADER_ID]),
        .is_interactive = !text_count(row[IS_BATCH]),

        /* salloc leaves the command empty, and runs it where no sweep can see it. */
        .is_scriptless = !text_count(row[IS_BATCH]) && command,
    };
    alloc_replace(&record->directory, copy_value(row[DIRECTORY]));
    alloc_replace(&record->note, copy_value(row[ADMIN_COMMENT]));
    record->requeues = text_count(row[RESTARTS]);
    record->may_requeue = text_count(row[MAY_REQUEUE]) && text_count(row[IS_BATCH]);
    list_emptied(record, row, task);
    read_comment(record, row[COMMENT]);
}

/* Components may share nodes. */
static void add_component(struct job_record *record, const char *const *row)
{
    AUTO(labels_clear) struct labels nodes = { 0 };
    struct job_identity *facts = &record->facts;

    labels_unfold(&nodes, facts->node_list ?: "", MAX_NODES);
    labels_unfold(&nodes, row[NODE_LIST], MAX_NODES);
    alloc_replace(&facts->node_list, labels_fold(&nodes, LABELS_AS_HOSTS));
    facts->nodes = MAX((int)nodes.names.count, MAX(facts->nodes, text_count(row[NODES])));
    facts->cpus = (int)MIN((int64_t)facts->cpus + text_count(row[CPUS]), INT32_MAX);
    facts->gpus = count_gpus(row, facts->gpus);
    read_comment(record, row[COMMENT]);
}

/*
 * squeue prints a job's name and comment as they are, line ends included. So the columns end in a
 * random mark, which is passed in the environment, where no job can see it.
 */
static char *describe_as(struct control *control, struct job_record *record, const char *id)
{
    uint64_t mark = (uint64_t)duration_now();

    (void)!getrandom(&mark, sizeof mark, GRND_NONBLOCK);

    AUTO_FREE char *separator = alloc_format("<%016" PRIx64 ">", mark);
    AUTO_FREE char *columns = name_columns(separator);
    AUTO_FREE char *output = NULL;
    struct program squeue = CONTROL_ARGV("squeue", "--noheader", "--all", "--sort=i", "--jobs", id);
    squeue.set = columns;

    AUTO_FREE char *failure = control_run(control, record, squeue, &output);
    if (failure && !strstr(failure, "Invalid job id"))
        return TAKE(failure);

    char *rest = output;
    bool is_found = false;
    for (const char *row[COLUMNS]; split_row(&rest, separator, row);) {
        if (strcmp(row[JOB_ID], id) == 0) {
            take_row(record, row);
            is_found = true;
        } else if (is_found && strcmp(row[LEADER_ID], id) == 0) {
            add_component(record, row);
        }
    }
    if (is_found)
        return NULL;
    if (*rest)
        return alloc_string("squeue did not print the columns that it was asked for");
    record->state = RECORD_ABSENT;
    return NULL;
}

/* A heterogeneous job is described whole, and only its leader's id lists every component. */
static char *describe(struct control *control, struct job_record *record)
{
    char *failure = describe_as(control, record, record->id);
    AUTO_FREE char *leader = alloc_string_or_null(record->facts.leader_id);

    if (failure || !leader || strcmp(leader, record->id) == 0)
        return failure;
    job_identity_clear(&record->facts);
    string_vec_clear(&record->emptied);
    record->state = RECORD_UNANSWERED;
    return describe_as(control, record, leader);
}

/* A node's name in Slurm need not be its host's, so both are listed. */
static char *list_hosts(struct control *control, struct job_record *record)
{
    AUTO_FREE char *output = NULL;
    char *failure =
        control_run(control, record,
                    CONTROL_ARGV("sinfo", "--noheader", "--all", "--Node", "--format=%N %n",
                                 "--nodes", record->facts.node_list ?: "-"),
                    &output);

    for (char *rest = failure ? NULL : output, *host; (host = strsep(&rest, " \n"));) {
        if (*host)
            VEC_PUSH(&record->hosts, alloc_string(host));
    }
    return failure;
}

static char *notify(struct control *control, const struct job_record *record, const char *text)
{
    return control_run(control, record, CONTROL_ARGV("scontrol", "notify", record->id, text), NULL);
}

/* What the site has put in the comment stays, before hangdog's latest line. */
static char *annotate(struct control *control, const struct job_record *record, const char *line)
{
    const char *note = record->note ?: "", *earlier = strstr(note, CONTROL_PREFIX);
    int kept = (int)(earlier ? (size_t)(earlier - note) : strlen(note));
    AUTO_FREE char *job = alloc_format("JobId=%s", record->handle);
    AUTO_FREE char *comment =
        alloc_format("AdminComment=%.*s%s%s", kept, note, kept && !earlier ? " " : "", line);

    return control_run(control, record, CONTROL_ARGV("scontrol", "update", job, comment), NULL);
}

static char *cancel(struct control *control, const struct job_record *record)
{
    return control_run(control, record, CONTROL_ARGV("scancel", record->handle), NULL);
}

static char *requeue(struct control *control, const struct job_record *record)
{
    return control_run(control, record, CONTROL_ARGV("scontrol", "requeue", record->handle), NULL);
}

/*
 * It adds to the owner's comment. Backquotes work in csh too. A heterogeneous job's id stands for
 * all its components, which have a comment each.
 */
static char *how_to_ask(const struct job_record *record, const char *setting)
{
    bool has_components = record->facts.leader_id;
    const char *one_comment = has_components                ? " -S i | head -n 1"
                              : strchr(record->handle, ',') ? " | sort -u"
                                                            : "";

    return alloc_format("scontrol update JobId=%s%s Comment=\"`squeue -ahj %s -o %%k%s | grep -vx "
                        "'(null)'` %s\"",
                        record->handle, has_components ? "+0" : "", record->handle, one_comment,
                        setting);
}

const struct control_commands slurm_commands = {
    .unset = "SLURM_*|SQUEUE_*|SINFO_*|SCONTROL_*|SCANCEL_*",
    .kept = "SLURM_CONF=*|SLURM_CONF_SERVER=*|SLURM_JWT=*|SLURM_SACK_SOCKET=*",
    .describe = describe,
    .list_hosts = list_hosts,
    .notify = notify,
    .annotate = annotate,
    .cancel = cancel,
    .requeue = requeue,
    .how_to_ask = how_to_ask,
};
