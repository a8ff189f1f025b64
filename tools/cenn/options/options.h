/* Command lines, from one table that also gives the help. */
#ifndef CENN_TOOLS_OPTIONS_OPTIONS_H
#define CENN_TOOLS_OPTIONS_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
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
    int *choice; /* an index into `names`, which NULL ends */
    const char *const *names;
    /* Runs once the option is set. Options are set in the order of the table. */
    void (*then)(void *context);
    void *context;
    double low, high; /* for an integer or a number; a default outside them is not shown */
    char letter;
    bool required;
} Option;

typedef struct {
    const char *name;     /* "train" */
    const char *operands; /* "MODEL FILE..." */
    int min_operands, max_operands;
    const char *about, *example;
} Usage;

typedef struct {
    char **items;
    int count;
} Operands;

typedef struct {
    const char *name; /* NULL ends a table */
    const char *summary;
    void (*run)(int argc, char **argv);
} Command;

/* The command that argv[1] names. Exits after --help, and with status 2 if there is none. */
const Command *choose_command(int argc, char **argv, const Usage *usage, const Command commands[]);

void add_options(Option table[MAX_OPTIONS], const Option more[]);

Option json_option(bool *json);
Option threads_option(int *threads);
Option seed_option(uint64_t *seed);

/* As if `text` had been typed for it. */
void set_option(const Option *option, const char *text);

/* Exits after --help, and with status 2 on anything wrong. argv[0] is the command's name. */
Operands parse_options(int argc, char **argv, const Usage *usage, const Option options[]);

#endif
