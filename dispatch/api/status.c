#include <cenn/kernels.h>

#define QUOTE(text) #text
#define QUOTE_VALUE(macro) QUOTE(macro)

const char *cenn_version(void)
{
    return CENN_VERSION;
}

const char *cenn_status_message(cenn_status status)
{
    switch (status) {
    case CENN_OK:
        return "success";
    case CENN_ERROR_ARGUMENT:
        return "an argument is missing or out of range";
    case CENN_ERROR_TYPE:
        return "the arrays must be all float32 or all float64, or for the 8-bit layer all int8 or "
               "all uint8";
    case CENN_ERROR_SHAPE:
        return "an array is empty, too large, or not the size of the others";
    case CENN_ERROR_TEMPLATE:
        return "templates must be contiguous, of one shape, square for a solver, and of odd sides, "
               "at most " QUOTE_VALUE(CENN_MAX_K);
    case CENN_ERROR_OVERLAP:
        return "an output overlaps itself or another argument";
    case CENN_ERROR_MEMORY:
        return "out of memory";
    case CENN_ERROR_ISA:
        return "no variant of that name can run on this CPU";
    case CENN_ERROR_NEEDS_SLEEF:
        return "this needs SLEEF, and cenn was built without it";
    case CENN_ERROR_NEEDS_HWLOC:
        return "this needs hwloc, and cenn was built without it or hwloc failed";
    case CENN_ERROR_NOT_FINITE:
        return "the input holds a NaN or an infinity";
    case CENN_ERROR_DIVERGED:
        return "the run diverged; a smaller step may help";
    case CENN_ERROR_CANCELLED:
        return "cancelled";
    case CENN_ERROR_INFEASIBLE:
        return "no change was found that makes every pattern right";
    case CENN_ERROR_WORKSPACE:
        return "the workspace is too small, or holds no forward pass of this network";
    }
    return "unknown status";
}
