#include "tools/cenn/report.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "tools/formats/error.h"
#include "tools/formats/json/label.h"

#define CLEAR_LINE "\r\033[K"

enum {
    BAR_WIDTH = 30
};

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

ProgressBar progress_bar_start(const char *label)
{
    const double now = seconds_now();
    return (ProgressBar){label, now, now, isatty(STDERR_FILENO)};
}

static bool is_due(const ProgressBar *bar)
{
    return bar->visible && seconds_now() - bar->drawn >= 0.1;
}

void progress_bar_say(ProgressBar *bar, const char *text)
{
    if (!is_due(bar))
        return;
    bar->drawn = seconds_now();
    (void)fprintf(stderr, CLEAR_LINE "%s %s", bar->label, text);
}

int progress_bar_update(void *context, double fraction)
{
    ProgressBar *bar = context;
    if (!is_due(bar) || fraction <= 0)
        return 0;
    char marks[BAR_WIDTH + 1] = "", text[96];
    for (int c = 0; c < BAR_WIDTH; c++)
        marks[c] = c < (int)(fraction * BAR_WIDTH) ? '#' : '.';
    const long left = (long)((seconds_now() - bar->started) * (1 - fraction) / fraction + 0.5);
    (void)snprintf(text, sizeof text, "[%s] %3d%%  %ld:%02ld left", marks, (int)(100 * fraction),
                   left / 60, left % 60);
    progress_bar_say(bar, text);
    return 0;
}

double progress_bar_finish(ProgressBar *bar)
{
    if (bar->drawn != bar->started)
        (void)fputs(CLEAR_LINE, stderr);
    return seconds_now() - bar->started;
}

void print_json(json_t *object)
{
    json_dumpf(allocated(object), stdout, JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(object);
}

void print_labels(json_t *labels, bool json)
{
    if (json)
        print_json(json_pack("{s:O}", "labels", labels));
    for (size_t i = 0; i < json_array_size(labels) && !json; i++)
        puts(label_text(json_array_get(labels, i)).text);
    json_decref(labels);
}
