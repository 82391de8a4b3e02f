#include "judge/no_progress.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "judge/advice.h"
#include "judge/blame.h"

/* Which line of a loop was seen most is chance, so the function stands for it. */
static uint64_t fingerprint(const struct snapshot *snapshot, const char *name)
{
    const struct place *first = snapshot->files.places.count ? snapshot->files.places.items : NULL;
    uint64_t hash = hash_string(HASH_START, finding_kind_names.items[FINDING_NO_PROGRESS]);

    hash = hash_string(hash, name);
    if (first)
        hash = hash_string(hash_string(hash, first->function), text_basename(first->file ?: ""));
    return hash;
}

static void blame_usual_places(struct finding *finding, const struct snapshot *snapshot)
{
    VEC_EACH (place, &snapshot->files.places) {
        if (snapshot_thread(snapshot, place->tid, NULL) && blame_add_place(finding, place))
            VEC_PUSH(&finding->threads, place->tid);
    }
    if (finding->blame.count > 0) {
        VEC_PUSH(&finding->evidence,
                 alloc_format("each place is where its thread was in most of %u samples",
                              snapshot->files.samples));
    } else {
        if (snapshot_thread(snapshot, snapshot->scope.root, NULL))
            VEC_PUSH(&finding->threads, snapshot->scope.root);
        blame_job(finding, snapshot);
    }
    finding->culprits = MIN(finding->threads.count, 1);
}

static struct finding make_finding(const struct snapshot *snapshot, const struct progress *progress)
{
    const struct file_progress *files = &snapshot->files;
    const struct process *root = snapshot_process(snapshot, snapshot->scope.root);
    const char *name = root ? root->name : "the job";
    bool is_seen = files->read_at - files->changed_at >= progress->patience;
    struct finding finding = {
        .kind = FINDING_NO_PROGRESS,
        .confidence = is_seen ? CONFIDENCE_LIKELY : CONFIDENCE_POSSIBLE,
        .fingerprint = fingerprint(snapshot, name),
        .summary = alloc_format("%s (%d) has %s %s for %s", name, snapshot->scope.root,
                                is_seen ? "not changed" : "not been seen to change", files->paths,
                                duration_format(progress->unchanged_for).text),
        .advice = alloc_string(advice_for_kind(FINDING_NO_PROGRESS)),
    };

    blame_usual_places(&finding, snapshot);
    blame_lead_summary(&finding);
    if (files->are_missing)
        VEC_PUSH(&finding.evidence, alloc_string("there is no such file or directory"));
    if (!is_seen)
        VEC_PUSH(&finding.evidence, alloc_format(DOUBT "the files cannot be read: %s",
                                                 files->fault ?: "they are slow to answer"));
    return finding;
}

void no_progress_weigh(struct judgement *judgement, const struct snapshot *snapshot,
                       const struct progress *progress)
{
    if (snapshot->files.paths)
        judgement->quiet_for = progress->unchanged_for;
    if (progress->unchanged_for < progress->patience)
        return;

    /* A finding that names a cause stays first, unless it is less sure. */
    struct finding finding = make_finding(snapshot, progress);
    struct finding *at = VEC_PUSH(&judgement->findings, finding);
    for (; at > judgement->findings.items && at[-1].confidence < finding.confidence; at--)
        at[0] = at[-1];
    *at = finding;
    judgement->verdict = verdict_for(judgement->findings.items->confidence);
}
