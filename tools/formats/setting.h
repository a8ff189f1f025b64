/*
 * Options: typed variables with a name and limits. One table serves the command line, its help, and
 * Python's keywords. A wrong value is refused as bad usage.
 */
#ifndef CENN_TOOLS_FORMATS_SETTING_H
#define CENN_TOOLS_FORMATS_SETTING_H

#include <cenn/plane.h>
#include <stdint.h>

#include "tools/formats/messages.h"

enum {
    MAX_SIZES = 3,
    MAX_OPTIONS = 40 /* with the one that ends a table */
};

/*
 * Exactly one of the pointers from `flag` to `choice` is set. What it points to beforehand is the
 * default.
 */
typedef struct {
    const char *name;  /* NULL ends a table */
    const char *value; /* its placeholder in the help; NULL for a flag */
    const char *help;
    bool *flag;
    const char **text;
    int *integer;
    double *number;
    uint64_t *seed;
    size_t *sizes; /* one for each of `limits`, which 0 ends */
    int *choice;   /* an index into `names`, which NULL ends */
    const char *const *names;
    const size_t *limits;
    bool *given; /* unless NULL, it becomes true once the option is set */
    /* Runs once the option is set. Options are set in the order of the table. */
    void (*then)(void *context);
    void *context;
    double low, high; /* for an integer or a number; a default outside them is not shown */
    char letter;
    bool required;
} Option;

void add_options(Option table[MAX_OPTIONS], const Option more[]);

Option threads_option(int *threads);
Option seed_option(uint64_t *seed);

/* Sets an option that is a flag, an integer or a number. */
bool set_number(const Option *option, double number, Messages *messages);

bool set_sizes(const Option *option, const size_t sizes[], size_t count, Messages *messages);

/* Sets an option of any type from the text that was typed. Sizes are joined by x, as in "16x16". */
bool set_text(const Option *option, const char *text, Messages *messages);

/* The names of cenn_method and cenn_output, in their order and ended by NULL. */
extern const char *const method_names[];
extern const char *const output_names[];

/* The index of `text` among `names`, which NULL ends, in any letter case. 0 after a failure. */
int parse_choice(const char *option, const char *text, const char *const names[],
                 Messages *messages);

/* Parses a number, or a boundary's name as in a template file. Returns false for anything else. */
bool parse_boundary(const char *text, cenn_boundary *boundary);

#endif
