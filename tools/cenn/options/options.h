/* Parses a command line by a table of options, from which it also prints --help. */
#ifndef CENN_TOOLS_OPTIONS_OPTIONS_H
#define CENN_TOOLS_OPTIONS_OPTIONS_H

#include "tools/formats/error.h"
#include "tools/formats/setting.h"

typedef struct {
    const char *name;     /* "train" */
    const char *operands; /* "MODEL FILE..." */
    int min_operands, max_operands;
    const char *about, *example;
} Usage;

typedef struct {
    char **items;
    int count;
} Positionals;

typedef struct {
    const char *name; /* NULL ends a table */
    const char *summary;
    void (*run)(int argc, char **argv);
} Command;

/* The command that argv[1] names. Exits after --help, and with status 2 if there is none. */
const Command *choose_command(int argc, char **argv, const Usage *usage, const Command commands[]);

Option json_option(bool *json);

/* Exits after --help, and with status 2 on anything wrong. argv[0] is the command's name. */
Positionals parse_options(int argc, char **argv, const Usage *usage, const Option options[]);

#endif
