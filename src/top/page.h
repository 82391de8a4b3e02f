/* The list of jobs, laid out for a terminal or a pipe. */
#pragma once

#include "top/strip.h"

struct page_size {
    int width;
    size_t height;     /* for the jobs; a longer list is for the caller to scroll */
    bool has_pictures; /* the terminal takes Unicode's blocks */
};

/* The totals, and the columns' headings. */
strip_vec page_head(const struct view *view, struct page_size size);

/* Each job, and as many of its rows as there is room for. Only those jobs are then sampled. */
strip_vec page_body(const struct view *view, struct page_size size);
