#include <cenn/cenn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/commands.h"
#include "tools/formats/error.h"

static const struct {
    const char *name, *summary;
    void (*run)(int argc, char **argv);
} commands[] = {
    {"info", "show the CPU and the kernel variants that it can run", command_info},
#if CENN_HAVE_IMAGES
    {"templates", "list and explain the built-in templates", command_templates},
    {"run", "run a template on an image", command_run},
#endif
    {"train", "train an image classifier", command_train},
    {"eval", "score a classifier on labelled images", command_eval},
    {"predict", "classify images", command_predict},
    {"digits", "draw synthetic digits to try the classifier on", command_digits},
};

enum {
    COMMAND_COUNT = sizeof commands / sizeof *commands
};

static void print_help(void)
{
    puts("usage: cenn COMMAND [OPTIONS]\n\nCellular neural networks on vectorised kernels.\n");
    for (int c = 0; c < COMMAND_COUNT; c++)
        printf("  %-11s%s\n", commands[c].name, commands[c].summary);
    puts("\n'cenn COMMAND --help' has more, and 'cenn --version' the version.\n\n"
         "example: cenn train --data zip.train.gz --test zip.test.gz -o model.json");
}

/* The library passes over a variant that cannot run; someone at a terminal should hear of it. */
static void check_requested_isa(void)
{
    const char *requested = getenv("CENN_ISA");
    if (!requested || !*requested || cenn_isa_select(requested) == CENN_OK)
        return;
    char list[64] = "";
    for (size_t v = 0, used = 0; cenn_isa_available(v); v++)
        used += (size_t)snprintf(list + used, sizeof list - used, " %s", cenn_isa_available(v));
    fail_usage("CENN_ISA=%s cannot run on this CPU, which has:%s", requested, list);
}

/* Results that never arrived are a failure. */
static void close_output(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("standard output: cannot write: %s", strerror(errno));
}

int main(int argc, char **argv)
{
    (void)atexit(close_output);
    if (argc < 2)
        fail_usage("a command is missing; see 'cenn --help'");
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_help();
        return 0;
    }
    if (!strcmp(argv[1], "--version")) {
        printf("cenn %s\n", cenn_version());
        return 0;
    }
    for (int c = 0; c < COMMAND_COUNT; c++) {
        if (!strcmp(argv[1], commands[c].name)) {
            check_requested_isa();
            commands[c].run(argc - 1, argv + 1);
            return 0;
        }
    }
    fail_usage("unknown command '%s'; see 'cenn --help'", argv[1]);
}
