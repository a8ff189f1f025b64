#include "tools/cenn/jobs/sweep_table.h"

#include <float.h>

#include "tools/cenn/report.h"
#include "tools/formats/error.h"

static void print_run(const json_t *run)
{
    static const char *const accuracies[] = {"train_accuracy", "validation_accuracy",
                                             "test_accuracy"};
    printf("%3lld %4lld %6lld", json_integer_value(json_object_get(run, "kernel")),
           json_integer_value(json_object_get(run, "layers")),
           json_integer_value(json_object_get(run, "seed")));
    if (json_is_true(json_object_get(run, "diverged"))) {
        puts("    diverged");
        return;
    }
    for (size_t a = 0; a < sizeof accuracies / sizeof *accuracies; a++) {
        const json_t *accuracy = json_object_get(run, accuracies[a]);
        if (accuracy)
            printf(" %10.2f%%", 100 * json_number_value(accuracy));
        else
            printf(" %11s", "-");
    }
    printf(" %9.1f\n", json_number_value(json_object_get(run, "train_seconds")));
}

void deliver_sweep(const Pieces *sweep, const char *output, bool json)
{
    if (output)
        document_write(output, pieces_document(sweep), FLT_DECIMAL_DIG, or_exit);
    if (json) {
        print_json(pieces_document(sweep));
        return;
    }
    puts("  K    T   seed    training  validation        test   seconds");
    for (size_t r = 0; r < json_array_size(sweep->list); r++)
        print_run(json_array_get(sweep->list, r));
}
