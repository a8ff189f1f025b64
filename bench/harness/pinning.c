#include "bench/harness/pinning.h"

#if CENN_HAVE_HWLOC
#include <hwloc.h>

static hwloc_topology_t machine;
static hwloc_bitmap_t allowed;

static bool load(void)
{
    if (!machine && hwloc_topology_init(&machine) == 0 && hwloc_topology_load(machine) == 0) {
        allowed = hwloc_bitmap_alloc();
        if (allowed && hwloc_get_cpubind(machine, allowed, HWLOC_CPUBIND_THREAD) != 0)
            hwloc_bitmap_zero(allowed);
    }
    return allowed;
}

bool pin_thread(int rank)
{
    if (!load())
        return false;
    for (int second = 0; second < 2; second++) {
        /* hwloc lists the fastest kind last, and gives −1 for a CPU of no known kind. */
        for (int kind = hwloc_cpukinds_get_nr(machine, 0) - 1; kind >= -1; kind--) {
            for (hwloc_obj_t cpu = NULL;
                 (cpu = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PU, cpu));) {
                const bool shares_core =
                    cpu->parent->type == HWLOC_OBJ_CORE && cpu->sibling_rank > 0;
                if (shares_core == second && hwloc_bitmap_isincluded(cpu->cpuset, allowed) &&
                    hwloc_cpukinds_get_by_cpuset(machine, cpu->cpuset, 0) == kind && rank-- == 0)
                    return hwloc_set_cpubind(machine, cpu->cpuset, HWLOC_CPUBIND_THREAD) == 0;
            }
        }
    }
    return false;
}

void unpin_thread(void)
{
    if (load())
        hwloc_set_cpubind(machine, allowed, HWLOC_CPUBIND_THREAD);
}

#else

bool pin_thread(int rank)
{
    (void)rank;
    return false;
}

void unpin_thread(void)
{
}

#endif
