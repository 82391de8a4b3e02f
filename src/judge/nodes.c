#include "judge/nodes.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "judge/blame.h"
#include "judge/world.h"

/* What rests on one node's silence may yet be ended from another, unless that is hung too. */
static void add_findings(struct judgement *whole, const struct report *part, bool are_all_hung,
                         bool has_world_finding)
{
    VEC_EACH (own, &part->judgement.findings) {
        if (own->kind == FINDING_MPI_STALL && has_world_finding)
            continue;

        struct finding *finding = VEC_PUSH(&whole->findings, finding_copy_words(own));
        const char *summary = own->summary ?: "";
        int lead = (int)blame_lead_length(own);

        alloc_replace(&finding->summary, alloc_format("%.*son %s, %s", lead, summary,
                                                      part->snapshot.host, summary + lead));
        if (own->confidence == CONFIDENCE_LIKELY && !are_all_hung) {
            finding->confidence = CONFIDENCE_POSSIBLE;
            VEC_PUSH(&finding->evidence,
                     alloc_string("this may not be a hang: another node of the job may yet move"));
        }
    }
}

/* The surest finding gives the verdict, so it comes first. */
static void lead_with_surest(struct judgement *whole)
{
    struct finding *first = whole->findings.items;

    VEC_EACH (finding, &whole->findings) {
        if (finding->confidence > first->confidence) {
            struct finding surer = *finding;

            *finding = *first;
            *first = surer;
        }
    }
}

struct judgement nodes_combine(const struct report *parts, size_t count)
{
    struct judgement whole = { .quiet_for = DURATION_MAX };
    size_t verdicts[VERDICT_CRASHED + 1] = { 0 };

    for (const struct report *part = parts; part < parts + count; part++) {
        verdicts[part->judgement.verdict]++;
        whole.quiet_for = MIN(whole.quiet_for, part->judgement.quiet_for);
    }
    world_judge(&whole, parts, count);

    bool has_world_finding = whole.findings.count > 0;
    for (const struct report *part = parts; part < parts + count; part++)
        add_findings(&whole, part, verdicts[VERDICT_HUNG] == count, has_world_finding);
    lead_with_surest(&whole);

    if (whole.findings.count > 0)
        whole.verdict = verdict_for(whole.findings.items->confidence);
    else if (verdicts[VERDICT_WORKING] > 0)
        whole.verdict = VERDICT_WORKING;
    else
        whole.verdict = verdicts[VERDICT_UNKNOWN] > 0 ? VERDICT_UNKNOWN : VERDICT_WAITING;
    return whole;
}
