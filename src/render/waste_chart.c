#include "render/waste_chart.h"

#include <sys/param.h>

#include "base/duration.h"

#define MAX_BARS 100
#define MIN_BARS 12
#define MAX_DATES 6
#define MAX_LEVELS 5
#define FIRST_MONDAY (4 * DAY / SECOND) /* of the epoch */

/* The plot, and the margins around it. */
#define WIDTH 820.0
#define HEIGHT 200.0
#define LEFT 70.0
#define RIGHT 55.0
#define TOP 12.0
#define BOTTOM 28.0

static const struct unit {
    const char *name;
    time_t seconds;
    int date_length;
} units[] = {
    { "minute", MINUTE / SECOND, sizeof "2026-01-31 23:59" - 1 },
    { "hour", HOUR / SECOND, sizeof "2026-01-31 23:59" - 1 },
    { "day", DAY / SECOND, sizeof "2026-01-31" - 1 },
    { "week", 7 * DAY / SECOND, sizeof "2026-01-31" - 1 },
    { "52 weeks", 364 * DAY / SECOND, sizeof "2026-01-31" - 1 },
};

struct chart {
    const struct unit *unit;
    time_t start;
    size_t count;
    double *hours; /* of each bar */
    double level;  /* the hours between two lines */
    int levels;
};

static void choose_periods(struct chart *chart, const struct waste *waste)
{
    ARRAY_EACH (unit, units) {
        time_t phase = (waste->first - FIRST_MONDAY) % unit->seconds;

        chart->unit = unit;
        chart->start = waste->first - (phase + unit->seconds) % unit->seconds;
        chart->count = (size_t)MAX((waste->last - 1 - chart->start) / unit->seconds + 1, MIN_BARS);
        if (chart->count <= MAX_BARS)
            return;
    }
}

/* The lines are 1, 2 or 5 times a power of ten apart. */
static void choose_levels(struct chart *chart)
{
    static const double steps[] = { 2, 2.5, 2 };
    double most = 0;

    for (size_t i = 0; i < chart->count; i++)
        most = MAX(most, chart->hours[i]);
    chart->level = 0.0001;
    for (size_t i = 0; chart->level * MAX_LEVELS < most; i++)
        chart->level *= steps[i % ARRAY_COUNT(steps)];
    for (chart->levels = 1; chart->level * chart->levels < most;)
        chart->levels++;
}

static void print_bar(FILE *out, const struct chart *chart, size_t index)
{
    struct duration_text date =
        duration_format_date(chart->start + (time_t)index * chart->unit->seconds, DATE_FOR_PEOPLE);
    double width = WIDTH / (double)chart->count, x = LEFT + width * (double)index;
    double hours = chart->hours[index], height = HEIGHT * hours / (chart->level * chart->levels);

    date.text[chart->unit->date_length] = '\0';
    if (hours > 0)
        fprintf(out,
                "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\">"
                "<title>%s: %.*f core-hours</title></rect>\n",
                x + width / 10, TOP + HEIGHT - height, width * 8 / 10, height, date.text,
                hours < 1 ? 4 : 1, hours);
    if (index % ((chart->count + MAX_DATES - 1) / MAX_DATES) == 0)
        fprintf(out,
                "<path d=\"M%.1f %.1fv6\"/>"
                "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"middle\">%s</text>\n",
                x + width / 2, TOP + HEIGHT, x + width / 2, TOP + HEIGHT + BOTTOM - 6, date.text);
}

void waste_chart_print(FILE *out, const struct waste *waste)
{
    struct chart chart;

    choose_periods(&chart, waste);
    chart.hours = waste_spread(waste, chart.start, chart.unit->seconds, chart.count);
    for (size_t i = 0; i < chart.count; i++)
        chart.hours[i] /= duration_seconds(HOUR);
    choose_levels(&chart);

    fprintf(out,
            "<section><h2>Core-hours per %s <small>UTC</small></h2>\n<figure>"
            "<svg class=\"chart\" role=\"img\" aria-label=\"Core-hours per %s\" "
            "viewBox=\"0 0 %.0f %.0f\">\n",
            chart.unit->name, chart.unit->name, LEFT + WIDTH + RIGHT, TOP + HEIGHT + BOTTOM);
    for (int i = 0; i <= chart.levels; i++) {
        double y = TOP + HEIGHT - HEIGHT * i / chart.levels;

        fprintf(out,
                "<path d=\"M%.0f %.1fh%.0f\"/>"
                "<text x=\"%.0f\" y=\"%.1f\" text-anchor=\"end\">%.9g</text>\n",
                LEFT, y, WIDTH, LEFT - 8, y + 4, chart.level * i);
    }
    for (size_t i = 0; i < chart.count; i++)
        print_bar(out, &chart, i);
    fputs("</svg></figure></section>\n", out);
    free(chart.hours);
}
