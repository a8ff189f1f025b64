#include "tools/cenn/options/input_options.h"

#include "tools/cenn/classifier/scan.h"
#include "tools/cenn/classifier/scoring.h"
#include "tools/formats/error.h"

Option ink_option(InputRequest *request)
{
    static const char *const shades[] = {"auto", "dark", "light", NULL};
    return (Option){"ink", "SHADE", "the ink in pictures is dark, light or auto",
                    .choice = &request->ink, .names = shades};
}

void add_input_options(Option table[MAX_OPTIONS], InputRequest *request)
{
    *request = (InputRequest){0};
    add_layout_options(table, &request->source);
    add_options(table, (Option[]){ink_option(request), {0}});
}

Dataset read_input(InputRequest request, const Model *model, bool unlabelled)
{
    const Scanner scanner = {model, (InkShade)request.ink};
    request.source.layout.columns = model->columns;
    request.source.layout.fit_picture = scan_picture;
    request.source.layout.context = &scanner;
    Dataset dataset =
        read_data(request.source, (size_t[]){model->spec.rows, model->spec.cols}, unlabelled);
    adapt_to_model(&dataset, model);
    return dataset;
}

Task read_training_task(const TaskRequest *request, DataSource source, CommitteeModel *model)
{
    Features *f = &model->features;
    plan_task(request, model, or_exit);
    Dataset dataset = read_data(source, f->shape, false);
    if (!f->shape[0] && f->kind != FEATURES_RAW)
        dataset_shape(&dataset, f->shape);
    const Task task = training_task(request, model, &dataset, or_exit);
    dataset_free(&dataset);
    return task;
}

Task read_task(const CommitteeModel *model, DataSource source, bool unlabelled)
{
    source.layout.columns = model->columns;
    Dataset dataset = read_data(source, model->features.shape, unlabelled);
    dataset_check_range(&dataset, model->lowest, model->highest);
    const Task task = task_of(model, &dataset, or_exit);
    dataset_free(&dataset);
    return task;
}
