#include "top/display.h"

#include <curses.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "top/restorer.h"

#define ESCAPE_DELAY_MS 50
#define CONTROL(letter) ((letter)&0x1f)
#define OWN_COLOUR (-1)

/* The description of a terminal that nearly all others can play, as `infocmp -Q2` encodes it. */
#define SPARE_NAME "screen"
static const char spare[] =
#include "src/top/spare_terminal.inc"
    ;

static const struct look {
    short colour;
    attr_t attributes;
} looks[INKS] = {
    [INK_PLAIN] = { OWN_COLOUR, A_NORMAL }, [INK_FAINT] = { OWN_COLOUR, A_DIM },
    [INK_STRONG] = { OWN_COLOUR, A_BOLD },  [INK_HEADING] = { OWN_COLOUR, A_UNDERLINE },
    [INK_GOOD] = { COLOR_GREEN, A_BOLD },   [INK_DOUBT] = { COLOR_YELLOW, A_BOLD },
    [INK_BAD] = { COLOR_RED, A_BOLD },      [INK_RUNS] = { COLOR_GREEN, A_NORMAL },
    [INK_QUEUED] = { COLOR_RED, A_NORMAL }, [INK_THREAD] = { COLOR_YELLOW, A_NORMAL },
    [INK_IO] = { COLOR_CYAN, A_NORMAL },    [INK_PEER] = { COLOR_MAGENTA, A_NORMAL },
    [INK_SLEEP] = { OWN_COLOUR, A_NORMAL },
};

static const struct {
    int code, press;
} presses[] = {
    { KEY_UP, PRESS_UP },       { KEY_DOWN, PRESS_DOWN },     { KEY_LEFT, PRESS_LEFT },
    { KEY_RIGHT, PRESS_RIGHT }, { KEY_PPAGE, PRESS_PAGE_UP }, { KEY_NPAGE, PRESS_PAGE_DOWN },
    { KEY_HOME, PRESS_HOME },   { KEY_END, PRESS_END },       { KEY_ENTER, PRESS_ENTER },
    { '\n', PRESS_ENTER },      { '\r', PRESS_ENTER },        { CONTROL('['), PRESS_ESCAPE },
    { 'k', PRESS_UP },          { 'j', PRESS_DOWN },          { 'h', PRESS_LEFT },
    { 'l', PRESS_RIGHT },       { 'b', PRESS_PAGE_UP },       { ' ', PRESS_PAGE_DOWN },
    { 'g', PRESS_HOME },        { 'G', PRESS_END },           { ERR, PRESS_NONE },
};

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

/* A node may have no terminfo files, or none for the user's terminal. */
static bool start_curses(void)
{
    if (newterm(NULL, stdout, stdin))
        return true;
    setenv("TERMINFO", spare, true);
    return newterm(SPARE_NAME, stdout, stdin) != NULL;
}

/* Without the padding that some ask for, as in "$<2>". The caller owns the result. */
static char *spell_leaving(void)
{
    static const char *const names[] = { "sgr0", "op", "cnorm", "rmkx", "rmcup" };
    struct text text;

    text_begin(&text);
    ARRAY_EACH (name, names) {
        const char *code = tigetstr(*name) ?: "", *padding = strstr(code, "$<");

        fwrite(code, 1, padding ? (size_t)(padding - code) : strlen(code), text.out);
    }
    return text_end(&text);
}

/* ncurses has handlers for two of them, which would not tell the restorer. */
static int take_signals(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGTSTP);
    sigaddset(&signals, SIGCONT);
    sigaddset(&signals, SIGWINCH);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* In the background, the change of modes stops this process until it is brought back. */
static void take_screen(struct display *display)
{
    struct winsize size;

    reset_prog_mode();
    restorer_arm(true);
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(size.ws_row, size.ws_col);
    clearok(curscr, true);
    getmaxyx(stdscr, display->height, display->width);
}

bool display_open(struct display *display)
{
    static const int caught[] = { SIGINT, SIGTERM, SIGTSTP };
    struct sigaction actions[ARRAY_COUNT(caught)];
    const char *locale = variable("LC_ALL") ?: variable("LC_CTYPE") ?: variable("LANG");
    struct termios before;

    if (text_matches(variable("TERM") ?: "dumb", "dumb|unknown") || !isatty(STDIN_FILENO) ||
        tcdrain(STDOUT_FILENO) < 0 || tcgetattr(STDOUT_FILENO, &before) < 0)
        return false;
    for (size_t i = 0; i < ARRAY_COUNT(caught); i++)
        sigaction(caught[i], NULL, &actions[i]);
    if (!start_curses())
        return false;
    for (size_t i = 0; i < ARRAY_COUNT(caught); i++)
        sigaction(caught[i], &actions[i], NULL);

    AUTO_FREE char *leave = spell_leaving();
    restorer_install(leave, &before);
    restorer_arm(true);
    *display = (struct display){
        .signals = take_signals(),
        .has_unicode = MB_CUR_MAX > 1 && text_matches(locale, "*[Uu][Tt][Ff]*8*"),
    };
    cbreak();
    noecho();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    def_prog_mode();
    if (!variable("NO_COLOR") && start_color() == OK && use_default_colors() == OK) {
        for (int ink = 1; ink < INKS; ink++)
            init_pair((short)ink, looks[ink].colour, OWN_COLOUR);
    }
    take_screen(display);
    return true;
}

void display_close(struct display *display)
{
    endwin();
    restorer_arm(false);
    close(display->signals);
}

static void suspend(void)
{
    sigset_t stop;

    endwin();
    restorer_arm(false);
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    raise(SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &stop, NULL);
    sigprocmask(SIG_BLOCK, &stop, NULL);
}

static int read_key(void)
{
    int code = getch();

    if (code == CONTROL('L'))
        clearok(curscr, true);
    ARRAY_EACH (row, presses) {
        if (row->code == code)
            return row->press;
    }
    return code < PRESS_UP ? code : 0;
}

int display_wait(struct display *display, int bell, duration deadline)
{
    struct pollfd events[] = {
        { STDIN_FILENO, POLLIN, 0 },
        { display->signals, POLLIN, 0 },
        { bell, POLLIN, 0 },
    };
    struct timespec left = duration_to_timespec(deadline - duration_now());
    struct signalfd_siginfo info;
    int key = read_key(); /* ncurses may have read ahead */

    if (key != PRESS_NONE || ppoll(events, ARRAY_COUNT(events), &left, NULL) <= 0)
        return key;
    if (events[0].revents & ~POLLIN)
        return PRESS_GONE;
    while (read(display->signals, &info, sizeof info) > 0) {
        if (info.ssi_signo == SIGTSTP)
            suspend();
        take_screen(display);
    }
    errno = 0;
    key = events[0].revents ? read_key() : PRESS_NONE;
    return key == PRESS_NONE && errno == EIO ? PRESS_GONE : key; /* its shell has died */
}

void display_erase(void)
{
    erase();
}

/* A line that is too long runs into the next ones, so they must be drawn from the top. */
void display_draw(int line, const struct strip *strip, bool is_chosen)
{
    if (move(line, 0) == ERR)
        return;
    VEC_EACH (stroke, &strip->strokes) {
        attr_set(looks[stroke->ink].attributes, (short)stroke->ink, NULL);
        addstr(stroke->text);
    }
    attr_set(A_NORMAL, 0, NULL);
    if (strip->width > COLS && move(line + 1, 0) == OK)
        clrtobot();
    if (is_chosen)
        mvchgat(line, 0, -1, A_REVERSE, 0, NULL);
}

void display_beep(void)
{
    beep();
}

void display_show(void)
{
    refresh();
}
