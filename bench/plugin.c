#include "bench/plugin.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

__typeof__(cenn_plugin_step) *plugin_step;

#define KERNEL(name, ...)                                 \
    static __typeof__(cenn_plugin_##name) *plugin_##name; \
    static void run_##name(void *context, size_t calls)   \
    {                                                     \
        Operands *o = context;                            \
        while (calls-- && !o->status)                     \
            o->status = plugin_##name(__VA_ARGS__);       \
    }

KERNEL(correlate, &o->layer.a, o->layer.boundary, &o->y, &o->out)
KERNEL(layer_forward, &o->layer, &o->y, &o->u, &o->out)
KERNEL(layer_backward, &o->layer, &o->grad, &o->y_next, &o->y, &o->u, &o->gradients)
KERNEL(derivative, &o->layer.a, o->layer.boundary, &o->y, &o->u, &o->out)

static struct {
    const char *kernel, *symbol;
    void *function; /* the address of its pointer */
    Calls *run;
    bool found;
} entries[] = {
    {"correlate", "cenn_plugin_correlate", &plugin_correlate, .run = run_correlate},
    {"layer_forward", "cenn_plugin_layer_forward", &plugin_layer_forward, .run = run_layer_forward},
    {"layer_backward", "cenn_plugin_layer_backward", &plugin_layer_backward,
     .run = run_layer_backward},
    {"evolve", "cenn_plugin_derivative", &plugin_derivative, .run = run_derivative},
    {"simulate", "cenn_plugin_step", &plugin_step, .run = NULL},
    {0},
};

const char *plugin_load(const char *path)
{
    char file[PATH_MAX + 2]; /* a bare name would be looked for among the system's libraries */
    (void)snprintf(file, sizeof file, "%s%s", strchr(path, '/') ? "" : "./", path);
    void *library = dlopen(file, RTLD_NOW);
    if (!library)
        return dlerror();
    for (size_t e = 0; entries[e].kernel; e++) {
        void *address = dlsym(library, entries[e].symbol);
        memcpy(entries[e].function, &address, sizeof address);
        entries[e].found = address;
    }
    return plugin_kernel_at(0) ? NULL
                               : "it exports no symbol of <cenn/plugin.h>, such as "
                                 "cenn_plugin_correlate";
}

const char *plugin_kernel_at(size_t index)
{
    for (size_t e = 0; entries[e].kernel; e++)
        if (entries[e].found && index-- == 0)
            return entries[e].kernel;
    return NULL;
}

Calls *plugin_run(const char *kernel)
{
    for (size_t e = 0; entries[e].kernel; e++)
        if (entries[e].found && strcmp(entries[e].kernel, kernel) == 0)
            return entries[e].run;
    return NULL;
}
