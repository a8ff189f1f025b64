/* What commands show while they run and when they are done. */
#ifndef CENN_TOOLS_REPORT_H
#define CENN_TOOLS_REPORT_H

#include <jansson.h>
#include <stdbool.h>

/* Draws on standard error, and only if that is a terminal. */
typedef struct {
    const char *label;
    double started, drawn;
    bool visible;
} ProgressBar;

double seconds_now(void);

ProgressBar progress_bar_start(const char *label);

/* A cenn_progress callback, whose context is the bar. */
int progress_bar_update(void *context, double fraction);

/* Shows a text in place of the bar, for work of unknown length. */
void progress_bar_say(ProgressBar *bar, const char *text);

/* Clears the bar, and returns the seconds since the start. */
double progress_bar_finish(ProgressBar *bar);

/* Prints one line, and releases the object. */
void print_json(json_t *object);

/* Prints a label on each line, or a JSON object with "labels". Releases the list. */
void print_labels(json_t *labels, bool json);

#endif
