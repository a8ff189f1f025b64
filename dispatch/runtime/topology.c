#include <cenn/machine.h>

#if CENN_HAVE_HWLOC
#include <hwloc.h>
#include <stdio.h>
#include <string.h>

#include "dispatch/runtime/thread.h"

static Once loading = ONCE_INIT;
static cenn_topology loaded;

static void describe(hwloc_topology_t machine)
{
    static const hwloc_obj_type_t caches[] = {HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE,
                                              HWLOC_OBJ_L3CACHE};
    for (size_t level = 0; level < sizeof caches / sizeof *caches; level++) {
        hwloc_obj_t cache = hwloc_get_obj_by_type(machine, caches[level], 0);
        loaded.cache_bytes[level] = cache ? (size_t)cache->attr->cache.size : 0;
    }
    hwloc_obj_t package = hwloc_get_obj_by_type(machine, HWLOC_OBJ_PACKAGE, 0);
    const char *model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
    (void)snprintf(loaded.cpu, sizeof loaded.cpu, "%s", model ? model : "");
    const int depth = hwloc_get_type_or_below_depth(machine, HWLOC_OBJ_CORE);
    const int kinds = hwloc_cpukinds_get_nr(machine, 0);
    for (hwloc_obj_t core = NULL; (core = hwloc_get_next_obj_by_depth(machine, depth, core));) {
        const int kind = hwloc_cpukinds_get_by_cpuset(machine, core->cpuset, 0); /* slowest first */
        const int place = kind < 0 ? 0 : kinds - 1 - kind;
        loaded.kind_cores[place < 3 ? place : 3]++;
        loaded.cores++;
    }
}

static void load(void)
{
    hwloc_topology_t machine;
    if (hwloc_topology_init(&machine) != 0)
        return;
    /* Discovery would otherwise move the calling thread from CPU to CPU. */
    if (hwloc_topology_set_flags(machine, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING) == 0 &&
        hwloc_topology_load(machine) == 0)
        describe(machine);
    hwloc_topology_destroy(machine);
}
#endif

cenn_status cenn_get_topology(cenn_topology *topology)
{
    if (!topology || topology->size < sizeof topology->size || topology->size > sizeof *topology)
        return CENN_ERROR_ARGUMENT;
#if CENN_HAVE_HWLOC
    cenn_once(&loading, load);
    if (loaded.cores) {
        memcpy((size_t *)topology + 1, (size_t *)&loaded + 1,
               topology->size - sizeof topology->size);
        return CENN_OK;
    }
#endif
    return CENN_ERROR_NEEDS_HWLOC;
}
