#include "tools/cenn/options/input_options.h"

#include "tools/cenn/classifier/scan.h"
#include "tools/cenn/classifier/scoring.h"

Option ink_option(InputRequest *request)
{
    static const char *const shades[] = {"auto", "dark", "light", NULL};
    return (Option){"ink", "SHADE", "in a picture: dark, light or auto", .choice = &request->ink,
                    .names = shades};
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
