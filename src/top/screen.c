#include "top/screen.h"

#include <limits.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "top/page.h"

#define HEAD_LINES 2
#define FOOT_LINES 1

static const char help[] =
    "Keys\n"
    "  Up, Down, k, j      choose a job, or a line under it\n"
    "  Enter, s            the job's report, or the stack of a thread at that line\n"
    "  Right, Left, l, h   show all of the job's threads, or none\n"
    "  Escape, q           go back; q quits from the list\n"
    "\n"
    "Verdicts\n"
    "  working   it makes progress\n"
    "  waiting   it is quiet, but nothing shows that it is stuck\n"
    "  suspect   it may be stuck\n"
    "  hung      it is stuck\n"
    "  unknown   hangdog could not see enough to tell\n"
    "\n"
    "Columns\n"
    "  NO PROGRESS has a > if the job has been quiet since top began.\n"
    "  Under a job, each line tells where some of its threads spent that share\n"
    "  of the last 20 s, and what they did there. Alike threads are counted once.\n"
    "\n"
    "hangdog top only looks. To end a hung job: hangdog check --follow --kill PID\n";

struct screen {
    struct display *display;
    struct view *view;

    strip_vec list;
    struct cursor cursor; /* all zeroes until a key is pressed */
    size_t chosen, top;   /* in the list */

    bool has_sheet, awaits_sheet;
    char *sheet;
    size_t sheet_top;
};

static size_t list_height(const struct screen *screen)
{
    return (size_t)MAX(screen->display->height - HEAD_LINES - FOOT_LINES, 1);
}

static void draw_keys(const struct screen *screen, const char *const *words)
{
    AUTO(strip_vec_clear) strip_vec strips = { 0 };
    struct strip *strip = strip_new(&strips);

    for (int width = screen->display->width - 1; *words; words += 2) {
        if (strip->width + (int)(strlen(words[0]) + strlen(words[1])) >= width)
            break;
        strip_add(strip, INK_STRONG, INT_MAX, "%s", words[0]);
        strip_add(strip, INK_FAINT, width - strip->width, " %s", words[1]);
        strip_pad(strip, MIN(strip->width + 3, width));
    }
    if (screen->display->height > HEAD_LINES + FOOT_LINES)
        display_draw(screen->display->height - 1, strip, false);
}

/* A row that has gone leaves the cursor with its job, and a job with whatever took its place. */
static void find_cursor(struct screen *screen)
{
    const strip_vec *list = &screen->list;
    size_t best = MIN(screen->chosen, list->count - 1);

    while (best > 0 && !list->items[best].cursor.job)
        best--;
    VEC_EACH (strip, list) {
        if (strip->cursor.job && strip->cursor.job == screen->cursor.job &&
            (!strip->cursor.row || strip->cursor.row == screen->cursor.row))
            best = (size_t)(strip - list->items);
    }
    screen->chosen = best;
    if (screen->cursor.job)
        screen->cursor = list->items[best].cursor;
}

static void draw_list(struct screen *screen)
{
    size_t height = list_height(screen);
    struct page_size size = { screen->display->width, height, screen->display->has_unicode };
    AUTO(strip_vec_clear) strip_vec head = page_head(screen->view, size);

    strip_vec_clear(&screen->list);
    screen->list = page_body(screen->view, size);
    find_cursor(screen);

    size_t count = screen->list.count;
    screen->top = MIN(MIN(screen->top, screen->chosen), count - MIN(count, height));
    screen->top = MAX(screen->top + height, screen->chosen + 1) - height;
    for (size_t i = 0; i < head.count; i++)
        display_draw((int)i, &head.items[i], false);
    for (size_t i = screen->top; i < MIN(count, screen->top + height); i++)
        display_draw((int)(HEAD_LINES + i - screen->top), &screen->list.items[i],
                     screen->cursor.job && i == screen->chosen);

    size_t below = 0;
    for (size_t i = screen->top + height; i < count; i++)
        below += screen->list.items[i].cursor.job && !screen->list.items[i].cursor.row;

    AUTO_FREE char *more = alloc_format("%zu more", below);
    const char *const keys[] = { more,         "below",   "q", "quit", "Enter", "stack or report",
                                 "Right/Left", "threads", "?", "help", NULL };
    draw_keys(screen, keys + (below ? 0 : 2));
}

static void draw_sheet(struct screen *screen)
{
    static const char *const keys[] = { "q",     "back",       "Up/Down", "scroll",
                                        "Enter", "read again", NULL };
    const struct view_job *job = view_find(screen->view, screen->cursor.job);
    char *answer = screen->awaits_sheet && job ? view_take_sheet(screen->view, job) : NULL;
    size_t height = list_height(screen) + HEAD_LINES;
    AUTO(strip_vec_clear) strip_vec strips = { 0 };

    if (answer || (screen->awaits_sheet && (!job || job->seat.ended_at))) {
        alloc_replace(&screen->sheet, answer ?: alloc_string("The job has ended."));
        screen->awaits_sheet = false;
    }

    AUTO_FREE char *text = alloc_string(screen->sheet);
    for (char *rest = text; rest && *rest;) {
        const char *line = strsep(&rest, "\n");
        int indent = (int)strspn(line, " ");

        strip_wrap(&strips, indent ? INK_PLAIN : INK_STRONG, indent, screen->display->width,
                   SIZE_MAX, line + indent);
    }
    screen->sheet_top = MIN(screen->sheet_top, strips.count - MIN(strips.count, height));
    for (size_t i = screen->sheet_top; i < MIN(strips.count, screen->sheet_top + height); i++)
        display_draw((int)(i - screen->sheet_top), &strips.items[i], false);
    draw_keys(screen, keys);
}

static void show_sheet(struct screen *screen, const char *text)
{
    alloc_replace(&screen->sheet, alloc_string(text));
    screen->has_sheet = true;
    screen->awaits_sheet = false;
    screen->sheet_top = 0;
}

/* By how many lines the key moves; 0 if it is another. */
static long step_of(int key, long page)
{
    switch (key) {
    case PRESS_UP:
        return -1;
    case PRESS_DOWN:
        return 1;
    case PRESS_PAGE_UP:
        return -page;
    case PRESS_PAGE_DOWN:
        return page;
    case PRESS_HOME:
        return -INT_MAX;
    case PRESS_END:
        return INT_MAX;
    default:
        return 0;
    }
}

static void move_cursor(struct screen *screen, long step)
{
    const strip_vec *list = &screen->list;
    long from = (long)screen->chosen, direction = step < 0 ? -1 : 1;

    for (long at = from + direction; at >= 0 && at < (long)list->count; at += direction) {
        if (!list->items[at].cursor.job)
            continue;
        screen->chosen = (size_t)at;
        if (labs(at - from) >= labs(step))
            break;
    }
}

static void ask_for_sheet(struct screen *screen, struct view_job *job)
{
    show_sheet(screen, "Reading the job...");
    screen->awaits_sheet = true;
    view_ask_for_sheet(screen->view, job, screen->cursor.row);
}

static void press_in_list(struct screen *screen, int key)
{
    long step = step_of(key, (long)list_height(screen));

    if (step)
        move_cursor(screen, step);
    screen->cursor = screen->list.items[screen->chosen].cursor;

    struct view_job *job = view_find(screen->view, screen->cursor.job);
    if (job && (key == PRESS_ENTER || key == 's'))
        ask_for_sheet(screen, job);
    else if (job && (key == PRESS_LEFT || key == PRESS_RIGHT))
        job->unfolding = key == PRESS_LEFT ? UNFOLDING_CLOSED : UNFOLDING_FULL;
}

/* False to quit. */
static bool press(struct screen *screen, int key)
{
    if (key == PRESS_GONE || (key == 'q' && !screen->has_sheet))
        return false;
    if (key == '?') {
        show_sheet(screen, help);
    } else if (screen->has_sheet && (key == 'q' || key == PRESS_ESCAPE || key == PRESS_LEFT)) {
        screen->has_sheet = false;
    } else if (screen->has_sheet && key != PRESS_ENTER) {
        long top = (long)screen->sheet_top + step_of(key, (long)list_height(screen));

        screen->sheet_top = (size_t)MAX(top, 0);
    } else if (key != PRESS_NONE) {
        press_in_list(screen, key);
    }
    return true;
}

/* Once for each job. In tmux, that marks the window. */
static void ring_for_hangs(const struct view *view)
{
    VEC_EACH (job, &view->jobs) {
        if ((*job)->card.verdict == VERDICT_HUNG && !(*job)->has_rung)
            display_beep();
        (*job)->has_rung |= (*job)->card.verdict == VERDICT_HUNG;
    }
}

bool top_screen_run(struct display *display, struct view *view, pid_t scout)
{
    struct screen screen = { display, view, .has_sheet = false };
    bool goes_on = true;

    while (goes_on && waitpid(scout, NULL, WNOHANG) == 0) {
        eventfd_read(view->board->bell, &(eventfd_t){ 0 });
        view_update(view);
        ring_for_hangs(view);
        display_erase();
        (screen.has_sheet ? draw_sheet : draw_list)(&screen);
        display_show();

        duration next = duration_now() + SECOND - duration_since_epoch() % SECOND;
        goes_on = press(&screen, display_wait(display, view->board->bell, next));
    }
    strip_vec_clear(&screen.list);
    free(screen.sheet);
    return !goes_on;
}
