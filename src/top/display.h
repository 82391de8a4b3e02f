/* The terminal, by way of ncurses, which no other file includes. */
#pragma once

#include "top/strip.h"

/* Any other key is its character. */
enum press {
    PRESS_NONE = -1,
    PRESS_UP = 256,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_ENTER,
    PRESS_ESCAPE,
    PRESS_GONE, /* the terminal has hung up */
};

struct display {
    int signals;
    int width, height;
    bool has_unicode;
};

/* False if the streams are no terminal that can be drawn on. Fork no other child after it. */
bool display_open(struct display *display);
void display_close(struct display *display);

/* Waits for a key, for `bell` to be readable, or until `deadline`. It sees to ^Z and resizing. */
int display_wait(struct display *display, int bell, duration deadline);

void display_erase(void);
void display_draw(int line, const struct strip *strip, bool is_chosen);
void display_show(void);
void display_beep(void);
