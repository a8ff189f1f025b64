#include <stdlib.h>

#include "tools/cenn/classifier/drawing.h"
#include "tools/cenn/commands.h"
#include "tools/cenn/options/input_options.h"
#include "tools/formats/error.h"
#include "tools/formats/image/image.h"
#include "tools/formats/output.h"

void command_draw(int argc, char **argv)
{
    static const Usage usage = {
        "draw",
        "MODEL [FILE]",
        1,
        2,
        "Draws one member of a classifier's ensemble, with a row for each network: those of a\n"
        "team, or else one for each class, by ascending label. A row starts with the image from\n"
        "FILE. Each layer follows, with its template A above B, and then its output. Black is +1\n"
        "and white is -1. Each template is scaled so that its largest weight is +-1.",
        "cenn draw model.json zip.test.gz --image 3 -o states.png"};
    InputRequest request;
    const char *output = NULL;
    int image = 1, member = 1;
    Option options[MAX_OPTIONS] = {
        {"output", "PICTURE", "the .png or other picture to write", .text = &output, .letter = 'o',
         .required = true},
        {"image", "N", "which image of a data file", .integer = &image, .low = 1,
         .high = CENN_MAX_IMAGES},
        {"member", "N", "which member of the ensemble", .integer = &member, .low = 1,
         .high = CENN_MAX_ENSEMBLE},
    };
    add_input_options(options, &request);
    const Positionals operands = parse_options(argc, argv, &usage, options);
    for (int f = 0; f < operands.count; f++)
        output_check_apart(output, operands.items[f], or_exit);
    image_check_output(output, or_exit);

    Model model = model_read(operands.items[0], or_exit);
    if (member > model.spec.ensemble)
        fail_usage("--member is %d, but the ensemble has %d", member, model.spec.ensemble);
    request.source.path = operands.count > 1 ? operands.items[1] : NULL;
    Dataset input = request.source.path ? read_input(request, &model, true) : (Dataset){0};
    if (input.count && (size_t)image > input.count)
        fail_usage("--image is %d, but %s has %zu", image, input.path, input.count);
    const cenn_plane picture =
        draw_member(&model, (size_t)member - 1,
                    input.count ? input.images + (size_t)(image - 1) * input.pixels : NULL);
    image_write(output, &picture, or_exit);
    free(picture.data);
    dataset_free(&input);
    model_free(&model);
}
