#include <cenn/cenn.h>
#include <errno.h>
#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cenn/commands.h"
#include "tools/cenn/options/options.h"
#include "tools/formats/error.h"

const char *program_path;

static const Command commands[] = {
    {"info", "show the CPU and the kernel variants that it can run", command_info},
    {"profile", "measure this CPU, and the kernels on it", command_profile},
    {"templates", "list and explain the built-in templates", command_templates},
    {"run", "run a template on an image", command_run},
    {"learn", "find a template from example pictures", command_learn},
    {"train", "train an image classifier", command_train},
    {"eval", "score a classifier on labelled images", command_eval},
    {"predict", "classify images", command_predict},
    {"sweep", "train over lists of template sizes, depths and seeds", command_sweep},
    {"merge", "join the shards of a sweep or a classifier", command_merge},
    {"draw", "draw a classifier's templates and states", command_draw},
    {"digits", "draw synthetic digits to try the classifier on", command_digits},
    {"committee", "learn a two-class task with MadaTron or its rivals", command_committee},
    {"capacity", "measure how many patterns an algorithm can learn", command_capacity},
    {0},
};

/* The library ignores a CENN_ISA that this CPU cannot run, but the command should report it. */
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

/* Fails the program if its results could not be written. */
static void close_output(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("standard output: cannot write: %s", strerror(errno));
}

static void *allocate_json(size_t size)
{
    return allocated(malloc(size));
}

int main(int argc, char **argv)
{
    program_path = argv[0];
    json_set_alloc_funcs(allocate_json, free); /* so running out never goes unnoticed */
    (void)signal(SIGXFSZ, SIG_IGN); /* so that a write past `ulimit -f` fails like any other */
    (void)atexit(close_output);
    if (argc > 1 && strcmp(argv[1], "--version") == 0) {
        printf("cenn %s\n", cenn_version());
        return 0;
    }
    static const Usage usage = {
        "cenn",
        .about =
            "Cellular neural networks on vectorised kernels. 'cenn --version' gives the version.",
        .example = "cenn train --data zip.train.gz --test zip.test.gz -o model.json"};
    const Command *command = choose_command(argc, argv, &usage, commands);
    check_requested_isa();
    command->run(argc - 1, argv + 1);
    return 0;
}
