#include <limits.h>

#include "tools/cenn/commands.h"
#include "tools/cenn/jobs/sweep_table.h"
#include "tools/cenn/options/options.h"
#include "tools/cenn/report.h"
#include "tools/formats/error.h"
#include "tools/formats/output.h"
#include "tools/models/classifier/model.h"

static void deliver_model(const Pieces *parts, const char *first_path, const char *output,
                          bool json)
{
    Model model = model_of_outline(&(Document){first_path, .messages = or_exit}, parts->settings);
    const Document shards = {"the shards", .messages = or_exit};
    document_array(&shards, parts->list, model.parts, "parts");
    for (size_t part = 0; part < parts->total; part++)
        model_take_part(&model, part, &shards, json_array_get(parts->list, part));
    model.columns = document_columns(&shards, json_array_get(parts->list, 0),
                                     model.spec.rows * model.spec.cols);
    model_write(output, &model, or_exit);
    const size_t networks = parts->total * networks_per_part(&model.spec);
    if (json)
        print_json(json_pack("{s:I}", "networks", (json_int_t)networks));
    else
        printf("merged %zu networks\n", networks);
    model_free(&model);
}

void command_merge(int argc, char **argv)
{
    static const Usage usage = {"merge",
                                "SHARD...",
                                1,
                                INT_MAX,
                                "Joins the files of 'train --shard' or 'sweep --shard', given in\n"
                                "any order, into the file that an unsharded run would write.",
                                "cenn merge shard-*.json -o model.json"};
    const char *output = NULL;
    bool json = false;
    const Option options[] = {
        {"output", "FILE", "the model or sweep to write", .text = &output, .letter = 'o',
         .required = true},
        json_option(&json),
        {0},
    };
    const Positionals shards = parse_options(argc, argv, &usage, options);
    output_check_model(output, (const char *const *)shards.items, (size_t)shards.count, or_exit);
    Pieces pieces = pieces_merge(shards.items, (size_t)shards.count);
    if (pieces.kind == SWEEP_RUNS)
        deliver_sweep(&pieces, output, json);
    else
        deliver_model(&pieces, shards.items[0], output, json);
    pieces_free(&pieces);
}
