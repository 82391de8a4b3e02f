#include "watch/verdict.h"

#include "judge/next_look.h"

/* A deadlock beside a busy thread takes some looks to prove, so no verdict is final before them. */
#define SETTLING_LOOKS 7
#define SETTLING_TIME (2 * SECOND)

bool verdict_has_settled(unsigned looks, duration since)
{
    return looks >= SETTLING_LOOKS && duration_now() - since >= SETTLING_TIME;
}

bool verdict_is_reached(const struct watched *watched)
{
    const struct judgement *judgement = &watched->report.judgement;

    VEC_EACH (finding, &judgement->findings) {
        if (finding->confidence == CONFIDENCE_CERTAIN)
            return true;
    }
    if (judgement->verdict == VERDICT_UNKNOWN && watched->streak >= UNKNOWN_LOOKS)
        return true;
    if (device_query_is_pending(watched->settings.devices) && !watched->devices_asked_at &&
        judgement->verdict != VERDICT_WORKING)
        return false;
    if (!verdict_has_settled(watched->looks, watched->first_look_at) ||
        (judgement->findings.count == 0 &&
         next_look_may_find_stall(&watched->report.snapshot, watched->settings.policy.patience,
                                  SECOND + watched->settings.interval)))
        return false;

    /* Under --progress, only a change of the files shows that the job works. */
    const struct file_progress *files = &watched->report.snapshot.files;
    if (files->paths && !files->changed_at)
        return judgement->quiet_for >= watched->settings.policy.patience;
    if (judgement->verdict == VERDICT_WORKING &&
        verdict_has_settled(watched->streak, watched->streak_began_at))
        return true;

    /* A quiet spell that began a little after the first look is waited out, but no later one. */
    duration patience = watched->settings.policy.patience;
    duration not_quiet = duration_now() - watched->first_look_at - judgement->quiet_for;
    return judgement->findings.count || judgement->quiet_for >= patience ||
           not_quiet > SETTLING_TIME + watched->settings.interval + patience / 10;
}
