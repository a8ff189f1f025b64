/* The one entry point: cenn.internal.libcenn(NAME, ...) calls the function of that name. */
#include <string.h>

#include "functions.h"
#include "templates.h"

static const struct {
    const char *name;
    Function *function;
    int inputs, outputs;
} functions[] = {
    {"correlate", correlate, 3, 1},
    {"derivative", derivative, 4, 1},
    {"layer_forward", layer_forward, 6, 1},
    {"layer_backward", layer_backward, 7, 1},
    {"list_builtins", list_builtins, 0, 1},
    {"parse_matcnn", parse_matcnn, 3, 1},
    {"complete_template", complete_template, 2, 2},
    {"run", run, 3, 3},
    {"settle", settle, 3, 2},
    {"learn", learn, 3, 2},
};

void mexFunction(int nlhs, mxArray *plhs[], int nrhs, const mxArray *prhs[])
{
    const char *name = nrhs ? take_text((Argument){"the function's name", prhs[0]}) : "";
    mexAtExit(release_template);
    for (size_t n = 0; n < sizeof functions / sizeof *functions; n++) {
        if (strcmp(name, functions[n].name) != 0 || nrhs != 1 + functions[n].inputs ||
            nlhs > functions[n].outputs)
            continue;
        mxArray *outputs[MAX_OUTPUTS];
        functions[n].function(outputs, prhs + 1);
        release_template();
        for (int k = 0; k == 0 || k < nlhs; k++)
            plhs[k] = outputs[k];
        return;
    }
    RAISE("usage", "this is for cenn's own functions; see 'help cenn.run'");
}
