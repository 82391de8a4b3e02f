#include "model/note.h"

const struct names disregard_names =
    NAMES([DISREGARD_BLAME] = "blame", [DISREGARD_WAKES] = "wakes", [DISREGARD_TICKS] = "ticks",
          [DISREGARD_DEADLINE] = "deadline", [DISREGARD_CPU] = "cpu", [DISREGARD_BYTES] = "bytes",
          [DISREGARD_HOLDERS] = "holders", [DISREGARD_LISTENER] = "listener",
          [DISREGARD_STRANGERS] = "strangers", [DISREGARD_CHORES] = "chores",
          [DISREGARD_HANDLERS] = "handlers", [DISREGARD_TIMERS] = "timers",
          [DISREGARD_KILLS] = "kills", [DISREGARD_STREAMS] = "streams");

const struct names awaited_names =
    NAMES([AWAITS_RESULT] = "result", [AWAITS_CHILDREN] = "children", [AWAITS_TASKS] = "tasks",
          [AWAITS_RANKS] = "ranks", [AWAITS_COLLECTIVE] = "collective",
          [AWAITS_WORKERS] = "workers", [AWAITS_NOTHING] = "nothing");

const struct names opening_names = NAMES([OPENS_TIMEOUT] = "timeout", [OPENS_OUTSIDE] = "outside",
                                         [OPENS_OTHER_NODES] = "other-nodes");

bool notes_disregard(const note_vec *notes, unsigned disregards)
{
    VEC_EACH (note, notes) {
        if (note->disregards & disregards)
            return true;
    }
    return false;
}

bool notes_await(const note_vec *notes, enum awaited awaited)
{
    VEC_EACH (note, notes) {
        if (note->awaits == awaited)
            return true;
    }
    return false;
}

bool note_closes_way_out(const struct note *note)
{
    return note->opens == OPENS_TIMEOUT || note->signals ||
           note->disregards & ~(DISREGARD(BLAME) | DISREGARD(HOLDERS));
}
