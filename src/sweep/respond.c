#include "sweep/respond.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "act/hook.h"
#include "act/save.h"
#include "base/alloc.h"
#include "base/diag.h"
#include "base/text.h"
#include "job/kill.h"
#include "os/private_dir.h"
#include "os/subprocess.h"
#include "render/line.h"

#define LOG_LIMIT (2 * SECOND)

static struct finding_record *recall(struct visit *visit, const struct finding *finding)
{
    VEC_EACH (memo, &visit->state.memos) {
        if (memo->fingerprint == finding->fingerprint)
            return memo;
    }
    return VEC_PUSH(&visit->state.memos,
                    (struct finding_record){ .fingerprint = finding->fingerprint });
}

static void send_to_log(void *line)
{
    openlog("hangdog", 0, LOG_DAEMON);
    syslog(LOG_WARNING, "%s", *(char **)line);
}

/* Logs a line about the job, and prints it if `aloud`. A stuck log daemon blocks its writers. */
__attribute__((format(printf, 3, 4))) static void tell(const struct visit *visit, bool aloud,
                                                       const char *format, ...)
{
    AUTO_FREE char *name = status_name_job(watch_report(visit->watch));
    struct text text;
    va_list arguments;

    fprintf(text_begin(&text), "%s (process %d): ", name, visit->view.root);
    va_start(arguments, format);
    vfprintf(text.out, format, arguments);
    va_end(arguments);

    AUTO_FREE char *words = text_end(&text);
    AUTO_FREE char *line = text_clean(words, TEXT_FOR_TERMINAL);
    subprocess_call(send_to_log, (void *)&line, sizeof line, LOG_LIMIT);
    if (aloud)
        diag_say("%s", words);
}

/* The stacks of a process that has become someone else are not the owner's to read. */
static bool is_all_owners(const struct visit *visit)
{
    VEC_EACH (member, &visit->view.listed) {
        const struct node_process *process = node_process(visit->node, member->pid);

        if (process->uid != visit->entry->owner || process->effective_uid != process->uid)
            return false;
    }
    return true;
}

static void save(struct visit *visit)
{
    const char *directory = visit->plan->act.report;

    supervisor_allow(visit->supervisor, SAVE_LIMIT + WATCH_LOOK_LIMIT);
    char *path = save_report(watch_report(visit->watch), directory);
    if (!path)
        diag_say("cannot write a report to %s: %s", directory, strerror(errno));
    else if (is_all_owners(visit) && !private_dir_share(path, visit->entry->owner))
        diag_say("cannot let the job's owner read %s: %s; use a file system that has ACLs", path,
                 strerror(errno));
    alloc_replace(&visit->state.report_path, path);
}

static bool is_unannounced(struct visit *visit, const struct finding *finding)
{
    return finding->confidence > recall(visit, finding)->announced;
}

static bool is_unprinted(struct visit *visit, const struct finding *finding)
{
    return visit->plan->format == FORMAT_TEXT &&
           finding->confidence > recall(visit, finding)->printed;
}

static bool is_unhooked(struct visit *visit, const struct finding *finding)
{
    return visit->plan->act.on_hang && !recall(visit, finding)->hooked;
}

static bool is_fatal(struct visit *visit, const struct finding *finding)
{
    return visit->plan->act.kill && finding->confidence >= visit->plan->act.kill;
}

static const struct finding *find(struct visit *visit,
                                  bool (*test)(struct visit *, const struct finding *))
{
    VEC_EACH (finding, &watch_report(visit->watch)->judgement.findings) {
        if (test(visit, finding))
            return finding;
    }
    return NULL;
}

/* Why the job is not to be killed, or NULL. */
static const char *find_reprieve(const struct visit *visit)
{
    if (visit->overrides.spare && !visit->plan->sweep->no_opt_out)
        return *visit->overrides.fault ? "it may have opted out"
                                       : "it has opted out with HANGDOG_KILL";
    THREAD_EACH (process, thread, &watch_report(visit->watch)->snapshot) {
        if (thread->sample.call.status == CALL_REFUSED && thread_is_live(thread))
            return "some of its threads cannot be read";
    }
    return NULL;
}

bool respond_is_pending(struct visit *visit)
{
    const struct finding *cause = find(visit, is_fatal);
    const struct finding_record *memo = cause ? recall(visit, cause) : NULL;
    bool is_settled = !memo || memo->killed ||
                      (memo->spared && (visit->plan->sweep->dry_run || find_reprieve(visit)));

    return !is_settled || find(visit, is_unprinted) || find(visit, is_unhooked);
}

static void print(struct visit *visit)
{
    const struct report *report = watch_report(visit->watch);

    render_report(stdout, report, FORMAT_TEXT);
    putchar('\n');
    if (report->judgement.findings.count && visit->state.report_path) {
        line_print(stdout, "The report is in %s", visit->state.report_path);
        putchar('\n');
    }
    fflush(stdout);
    VEC_EACH (finding, &report->judgement.findings) {
        if (is_unprinted(visit, finding))
            recall(visit, finding)->printed = finding->confidence;
    }
}

static void announce(struct visit *visit, const struct finding *finding)
{
    recall(visit, finding)->announced = finding->confidence;
    tell(visit, false, "%s (%s), fingerprint %016" PRIx64 ", report %s: %s",
         finding_kind_name(finding), confidence_names.items[finding->confidence],
         finding->fingerprint, visit->state.report_path ?: "not written", finding->summary ?: "");
}

static void run_hook(struct visit *visit, const struct finding *finding)
{
    recall(visit, finding)->hooked = true;
    supervisor_allow(visit->supervisor, HOOK_LIMIT + WATCH_LOOK_LIMIT);
    hook_run("--on-hang", visit->plan->act.on_hang,
             &(struct hook_facts){ &visit->view, watch_report(visit->watch), finding,
                                   visit->state.report_path });
}

/* The report may have been pruned, or written elsewhere by a sweep with other options. */
static bool has_report(const struct visit *visit)
{
    const char *path = visit->state.report_path;

    return path && text_starts_with(path, visit->plan->act.report) && access(path, F_OK) == 0;
}

static void kill_job(struct visit *visit, const struct finding *cause)
{
    const struct act_settings *act = &visit->plan->act;
    struct finding_record *memo = recall(visit, cause);
    const char *reprieve = find_reprieve(visit);
    pid_vec survivors = { 0 };

    if (reprieve || visit->plan->sweep->dry_run) {
        if (!memo->spared)
            tell(visit, true, "not ended: %s", reprieve ?: "it would be, but for --dry-run");
        memo->spared = true;
        return;
    }
    if (memo->killed)
        return;
    memo->killed = true;
    tell(visit, true, "ending it with signal %d (%s) for its %s", act->signal,
         strsignal(act->signal), finding_kind_name(cause));
    supervisor_allow(visit->supervisor, act->kill_after + KILL_LIMIT + WATCH_LOOK_LIMIT);
    job_kill(&visit->entry->job, act->signal, act->kill_after, &survivors);
    if (survivors.count)
        tell(visit, true, "cannot end process %d: it is stuck in the kernel, or is another user's",
             survivors.items[0]);
    VEC_FREE(&survivors);
}

/* A job that hangs again after it has recovered is news. One that is suspect on and off is not. */
static void withdraw_passed(struct visit *visit)
{
    VEC_EACH (memo, &visit->state.memos) {
        if (memo->announced > CONFIDENCE_POSSIBLE) {
            tell(visit, false, "finding %016" PRIx64 " is withdrawn: the job has moved on",
                 memo->fingerprint);
            *memo = (struct finding_record){ .fingerprint = memo->fingerprint };
        }
    }
}

void respond_to_findings(struct visit *visit)
{
    const struct report *report = watch_report(visit->watch);
    bool is_blind =
        report->judgement.verdict == VERDICT_UNKNOWN && visit->plan->format == FORMAT_TEXT;

    if (report->judgement.verdict == VERDICT_WORKING)
        withdraw_passed(visit);
    visit->supervisor->shared->acting = true;
    if (find(visit, is_unannounced) || (respond_is_pending(visit) && !has_report(visit)))
        save(visit);
    if (find(visit, is_unprinted) || (is_blind && !visit->state.told_blind))
        print(visit);
    visit->state.told_blind |= is_blind;
    VEC_EACH (finding, &report->judgement.findings) {
        if (is_unannounced(visit, finding))
            announce(visit, finding);
    }

    bool hooked = false;
    for (const struct finding *finding; (finding = find(visit, is_unhooked)); hooked = true)
        run_hook(visit, finding);

    /* The hook may have cured it. */
    if (hooked && find(visit, is_fatal))
        visit_examine(visit);

    const struct finding *cause = visit->ended ? NULL : find(visit, is_fatal);
    if (cause && !is_unannounced(visit, cause))
        kill_job(visit, cause);
    visit->supervisor->shared->acting = false;
}
