#include <limits.h>
#include <stdlib.h>

#include "tools/cenn/classifier/scoring.h"
#include "tools/cenn/commands.h"
#include "tools/cenn/options/input_options.h"
#include "tools/cenn/report.h"

void command_predict(int argc, char **argv)
{
    static const Usage usage = {
        "predict",
        "MODEL FILE...",
        2,
        INT_MAX,
        "Prints the label of each image, one a line. A file is a PNG or Netpbm picture of one "
        "image,\n"
        "or a data file, whose own labels are ignored. '-' is a data file on standard input.",
        "cenn predict model.json digit.png zip.test.gz"};
    InputRequest request;
    int threads = 0;
    bool json = false;
    Option options[MAX_OPTIONS] = {threads_option(&threads), json_option(&json)};
    add_input_options(options, &request);
    const Operands operands = parse_options(argc, argv, &usage, options);
    Model model = model_read(operands.items[0]);

    json_t *labels = json_array(); /* nothing is printed until every file has been read */
    for (int f = 1; f < operands.count; f++) {
        Dataset dataset = read_input(request, operands.items[f], &model);
        int *classes = predicted_classes(&model, &dataset, threads);
        for (size_t i = 0; i < dataset.count; i++)
            document_append(labels, json_incref(json_array_get(model.labels, (size_t)classes[i])));
        free(classes);
        dataset_free(&dataset);
    }
    print_labels(labels, json);
    model_free(&model);
}
