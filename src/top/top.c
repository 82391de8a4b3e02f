#include "top/top.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "os/subprocess.h"
#include "render/render.h"
#include "top/page.h"
#include "top/scout.h"
#include "top/screen.h"

#define PAUSE (100 * MILLISECOND)
#define FIRST_LIST_LIMIT (15 * SECOND)

static const struct page_size plain = { .width = 200, .height = SIZE_MAX };

static bool is_ready(const struct view *view, const struct view_job *job)
{
    return job->seat.ended_at || *job->seat.trouble || view_silence(view, job) ||
           (job->card.is_settled &&
            (!job->wish.wants_threads || job->card.row_count || !job->card.verdict));
}

/* Laying the list out is what asks for the jobs' threads. */
static bool are_ready(struct view *view)
{
    view_update(view);

    AUTO(strip_vec_clear) strip_vec body = page_body(view, plain);
    VEC_EACH (job, &view->jobs) {
        if (!is_ready(view, *job))
            return false;
    }
    return view->is_complete;
}

static void print_strips(strip_vec strips)
{
    VEC_EACH (strip, &strips)
        strip_print(stdout, strip);
    strip_vec_clear(&strips);
}

static bool have_ended(const struct view *view)
{
    VEC_EACH (job, &view->jobs) {
        if (!(*job)->seat.ended_at)
            return false;
    }
    return true;
}

static bool print_lists(struct view *view, pid_t scout, int count, duration interval,
                        bool are_given)
{
    const struct timespec pause = duration_to_timespec(PAUSE), gap = duration_to_timespec(interval);

    for (duration waited = 0; !are_ready(view) && waited < FIRST_LIST_LIMIT; waited += PAUSE)
        nanosleep(&pause, NULL);
    while (waitpid(scout, NULL, WNOHANG) == 0) {
        view_update(view);
        print_strips(page_head(view, plain));
        print_strips(page_body(view, plain));
        if (fflush(stdout) != 0 || --count <= 0 || (are_given && have_ended(view)))
            return true;
        putchar('\n');
        nanosleep(&gap, NULL);
    }
    return false;
}

bool top_run(struct roll *given, const struct watch_settings *watch, int count)
{
    const struct top_settings settings = { *watch, render_is_for_others() };
    AUTO(view_clear) struct view view = { .board = board_new() };
    struct display display;
    bool is_done;

    signal(SIGCHLD, SIG_DFL);

    pid_t scout = view.board ? scout_start(view.board, given, &settings) : -1;
    if (scout < 0) {
        diag_say("cannot start the watcher: %s", strerror(errno));
        return false;
    }
    if (count == 0 && display_open(&display)) {
        is_done = top_screen_run(&display, &view, scout);
        display_close(&display);
    } else {
        is_done = print_lists(&view, scout, count, watch->interval, given->entries.count > 0);
    }
    if (is_done)
        subprocess_abandon(scout);
    else
        diag_say("cannot go on: the process that lists the jobs has died");
    return is_done;
}
