#include <cenn/cenn.h>
#include <stdio.h>

#include "tools/cenn/commands.h"
#include "tools/cenn/options/options.h"
#include "tools/cenn/report.h"
#include "tools/formats/error.h"
#include "tools/formats/json/document.h"

static void print_as_json(const cenn_topology *topology)
{
    json_t *isas = json_array();
    for (size_t v = 0; cenn_isa_available(v); v++)
        document_append(isas, json_string(cenn_isa_available(v)));
    json_t *info =
        json_pack("{s:s, s:s, s:o, s:s, s:i}", "version", cenn_version(), "isa", cenn_isa(), "isas",
                  isas, "fixed_isa", cenn_fixed_isa(), "threads", cenn_default_threads());
    if (topology) {
        const size_t *caches = topology->cache_bytes;
        json_object_update_new(info, json_pack("{s:s, s:I, s:[I, I, I]}", "cpu", topology->cpu,
                                               "cores", (json_int_t)topology->cores, "cache_bytes",
                                               (json_int_t)caches[0], (json_int_t)caches[1],
                                               (json_int_t)caches[2]));
    }
    print_json(info);
}

static void print_topology(const cenn_topology *topology)
{
    printf("cpu       %s\ncores     %zu\n", *topology->cpu ? topology->cpu : "unknown",
           topology->cores);
    for (int level = 0; level < 3; level++)
        if (topology->cache_bytes[level])
            printf("L%d cache  %zu KiB\n", level + 1, topology->cache_bytes[level] / 1024);
}

void command_info(int argc, char **argv)
{
    static const Usage usage = {
        "info",
        "",
        0,
        0,
        "Shows the CPU, the kernel variants that it can run, and the default number of threads.",
        "CENN_ISA=scalar cenn info --json"};
    bool json = false;
    parse_options(argc, argv, &usage, (Option[]){json_option(&json), {0}});

    cenn_topology topology = CENN_TOPOLOGY_INIT;
    const cenn_status status = cenn_get_topology(&topology);
    if (json) {
        print_as_json(status ? NULL : &topology);
        return;
    }
    printf("version   %s\nisa       %s\nisas     ", cenn_version(), cenn_isa());
    for (size_t v = 0; cenn_isa_available(v); v++)
        printf(" %s", cenn_isa_available(v));
    printf("\n8-bit     %s\nthreads   %d\n", cenn_fixed_isa(), cenn_default_threads());
    if (status)
        printf("cpu       unknown: %s\n", cenn_status_message(status));
    else
        print_topology(&topology);
}
