#include "judge/wording.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/advice.h"
#include "judge/blame.h"
#include "judge/evidence.h"
#include "judge/keepers.h"
#include "judge/origin.h"
#include "judge/phrase.h"
#include "judge/ranks.h"

static const char *find_opening(const struct process *process, enum finding_kind kind)
{
    switch (kind) {
    case FINDING_SHUTDOWN_HANG:
        return process->phase == PHASE_MAIN_RETURNED
                   ? "has finished its main program but cannot exit"
                   : "is exiting but cannot finish";
    case FINDING_CRASH_HANDLER_HANG:
        return "has crashed and is stuck in its crash handler";
    case FINDING_FINALIZER_HANG:
        return "is held up by a finalizer";
    default:
        return NULL;
    }
}

static void tell_waits(FILE *out, const struct wait_graph *graph, const struct cause *cause,
                       const struct subject *subject, vertex_vec *told)
{
    const struct process *process = cause->kind == FINDING_SHUTDOWN_HANG
                                        ? cause_exiting_process(graph, cause)
                                        : subject->party.process;
    const char *opening = find_opening(process, cause->kind);

    if (opening) {
        naming_party(out, graph, (struct party){ process, NULL }, NAMING_PLAIN);
        fprintf(out, " %s: ", opening);
    }
    phrase_chain(out, graph, subject, told);
    if (cause->kind == FINDING_STOPPED)
        fputs(", and the rest of the job waits for it", out);
    else if (!subject->own && !phrase_leads_on(graph, subject))
        phrase_place(out, subject->party.thread);
}

/* Any other kind has a cause of its own. */
static const char *tell_origin(FILE *out, const struct wait_graph *graph, const struct cause *cause,
                               const struct subject *subject, vertex_vec *told)
{
    const struct process *kept = keepers_find(graph, cause);

    if (cause->kind != FINDING_ALL_BLOCKED && cause->kind != FINDING_SHUTDOWN_HANG)
        return NULL;

    const char *advice = origin_tell(out, graph, subject);
    if (advice)
        VEC_PUSH(told, subject->vertex);
    return advice ?: kept ? keepers_tell(out, graph, kept) : NULL;
}

void wording_fill(struct finding *finding, const struct wait_graph *graph,
                  const struct cause *cause)
{
    blame_cause(finding, graph, cause);

    AUTO(subject_clear)
    struct subject subject =
        subject_of(graph, cause, finding->blame.count ? finding->blame.items : NULL);
    AUTO_VEC vertex_vec told = { 0 };
    struct text text;
    FILE *out = text_begin(&text);
    const char *advice = tell_origin(out, graph, cause, &subject, &told);

    if (cause_is_of_ranks(cause))
        ranks_summarise(out, graph, cause);
    else if (!advice)
        tell_waits(out, graph, cause, &subject, &told);
    finding->summary = text_end(&text);
    finding->advice = alloc_string(advice ?: advice_for(graph, cause, &subject));
    blame_lead_summary(finding);
    evidence_fill(finding, graph, cause, &told);
}
