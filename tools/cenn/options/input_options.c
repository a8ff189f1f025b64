#include "tools/cenn/options/input_options.h"

#include <string.h>
#include <strings.h>

#include "tools/cenn/classifier/scan.h"
#include "tools/cenn/classifier/scoring.h"
#include "tools/formats/error.h"

void add_input_options(Option table[MAX_OPTIONS], InputRequest *request)
{
    static const char *const shades[] = {"auto", "dark", "light", NULL};
    *request = (InputRequest){0};
    add_layout_options(table, &request->source);
    add_options(table, (Option[]){
                           {"ink", "SHADE", "in a picture: dark, light or auto",
                            .choice = &request->ink, .names = shades},
                           {0},
                       });
}

static bool is_picture(const char *path)
{
    static const char *const endings[] = {".png", ".pgm",  ".pbm", ".ppm", ".pnm",
                                          ".jpg", ".jpeg", ".tif", ".tiff"};
    const char *dot = strrchr(path, '.');
    for (size_t e = 0; dot && e < sizeof endings / sizeof *endings; e++)
        if (strcasecmp(dot, endings[e]) == 0)
            return true;
    return false;
}

Dataset read_input(InputRequest request, const char *path, const Model *model)
{
    if (is_picture(path)) {
#if CENN_HAVE_IMAGES
        return scan_read(path, model, (InkShade)request.ink);
#else
        fail("%s: this cenn was built without the libraries for pictures", path);
#endif
    }
    request.source.path = path;
    Dataset dataset =
        read_data(request.source, (size_t[]){model->spec.rows, model->spec.cols}, true);
    adapt_to_model(&dataset, model);
    return dataset;
}
