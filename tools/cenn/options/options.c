#include "tools/cenn/options/options.h"
#include "tools/formats/error.h"

#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_LONG_CODE = 256
};

const Command *choose_command(int argc, char **argv, const Usage *usage, const Command commands[])
{
    if (argc < 2)
        fail_usage("a command is missing; see '%s --help'", usage->name);
    for (const Command *command = commands; command->name; command++)
        if (strcmp(argv[1], command->name) == 0)
            return command;
    if (strcmp(argv[1], "--help") != 0 && strcmp(argv[1], "-h") != 0 &&
        strcmp(argv[1], "help") != 0)
        fail_usage("unknown command '%s'; see '%s --help'", argv[1], usage->name);
    printf("usage: %s COMMAND [OPTIONS]\n\n%s\n\n", usage->name, usage->about);
    for (const Command *command = commands; command->name; command++)
        printf("  %-11s%s\n", command->name, command->summary);
    printf("\n'%s COMMAND --help' has more.\n\nexample: %s\n", usage->name, usage->example);
    exit(0);
}

Option json_option(bool *json)
{
    return (Option){"json", NULL, "print one JSON object", .flag = json};
}

static void print_default(const Option *option)
{
    const double value = option->integer  ? *option->integer
                         : option->number ? *option->number
                                          : NAN;
    if (option->required)
        printf(" (required)");
    else if (option->low <= value && value <= option->high)
        printf(" (default: %.10g)", value);
    else if (option->choice)
        printf(" (default: %s)", option->names[*option->choice]);
    else if (option->seed)
        printf(" (default: %" PRIu64 ")", *option->seed);
    else if (option->text && *option->text)
        printf(" (default: %s)", *option->text);
    for (size_t s = 0; option->sizes && *option->sizes && option->limits[s]; s++)
        printf("%s%zu%s", s ? "x" : " (default: ", option->sizes[s],
               option->limits[s + 1] ? "" : ")");
}

static _Noreturn void print_help(const Usage *usage, const Option options[])
{
    printf("usage: cenn %s [OPTIONS]%s%s\n\n%s\n\n", usage->name, *usage->operands ? " " : "",
           usage->operands, usage->about);
    for (const Option *option = options; option->name; option++) {
        int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
        width += printf("--%s %s", option->name, option->value ? option->value : "");
        printf("%*s%s", width < 28 ? 28 - width : 1, "", option->help);
        print_default(option);
        putchar('\n');
    }
    printf("\nexample: %s\n", usage->example);
    exit(0);
}

static int code_of(const Option options[], int index)
{
    return options[index].letter ? options[index].letter : FIRST_LONG_CODE + index;
}

/* Only collects the values. Nothing is set yet, so that --help still shows the defaults. */
static void read_options(int argc, char **argv, const Usage *usage, const Option options[],
                         const char *given[])
{
    struct option longs[MAX_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
    char letters[2 * MAX_OPTIONS + 3] = ":h", *letter = letters + 2;
    for (int o = 0; options[o].name; o++) {
        longs[o + 1] =
            (struct option){options[o].name, !options[o].flag, NULL, code_of(options, o)};
        if (options[o].letter)
            *letter++ = options[o].letter;
        if (options[o].letter && !options[o].flag)
            *letter++ = ':';
    }
    for (int code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;) {
        if (code == 'h')
            print_help(usage, options);
        if (code == ':')
            fail_usage("%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt > 0 && optopt < FIRST_LONG_CODE)
            fail_usage("unknown option '-%c'; see 'cenn %s --help'", optopt, usage->name);
        if (code == '?')
            fail_usage("unknown option '%s'; see 'cenn %s --help'", argv[optind - 1], usage->name);
        for (int o = 0; options[o].name; o++)
            if (code == code_of(options, o))
                given[o] = optarg ? optarg : "";
    }
}

Positionals parse_options(int argc, char **argv, const Usage *usage, const Option options[])
{
    const char *given[MAX_OPTIONS] = {0};
    read_options(argc, argv, usage, options, given);
    for (int o = 0; options[o].name; o++)
        if (given[o])
            set_text(&options[o], given[o], or_exit);
    const Positionals operands = {argv + optind, argc - optind};
    if (operands.count > usage->max_operands)
        fail_usage("unexpected argument '%s'; see 'cenn %s --help'",
                   operands.items[usage->max_operands], usage->name);
    if (operands.count < usage->min_operands)
        fail_usage("%s needs %s; see 'cenn %s --help'", usage->name, usage->operands, usage->name);
    for (int o = 0; options[o].name; o++)
        if (options[o].required && !given[o])
            fail_usage("%s needs --%s %s", usage->name, options[o].name, options[o].value);
    return operands;
}
