/* Version, status codes and progress. */
#ifndef CENN_BASE_H
#define CENN_BASE_H

/* On Windows, a program needs no definition of its own to call either the DLL or the archive. */
#if defined(_WIN32) && defined(CENN_BUILDING_DLL)
#define CENN_VISIBLE __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define CENN_VISIBLE __attribute__((visibility("default")))
#else
#define CENN_VISIBLE
#endif

#ifdef __cplusplus
#define CENN_API extern "C" CENN_VISIBLE
#else
#define CENN_API CENN_VISIBLE
#endif

typedef enum cenn_status {
    CENN_OK = 0,
    CENN_ERROR_ARGUMENT,    /* a required pointer is NULL, or a setting is out of range */
    CENN_ERROR_TYPE,        /* the planes of one call differ in type */
    CENN_ERROR_SHAPE,       /* a plane is empty, too large, or not the size of the others */
    CENN_ERROR_TEMPLATE,    /* a template has gaps, or a side that is even or over CENN_MAX_K */
    CENN_ERROR_OVERLAP,     /* an output shares memory that it may not share */
    CENN_ERROR_MEMORY,      /* an allocation failed */
    CENN_ERROR_ISA,         /* no such variant can run on this CPU */
    CENN_ERROR_NEEDS_SLEEF, /* the library was built without SLEEF */
    CENN_ERROR_NEEDS_HWLOC, /* the library was built without hwloc, or hwloc failed */
    CENN_ERROR_NOT_FINITE,  /* a solver's input holds a NaN or an infinity */
    CENN_ERROR_DIVERGED,    /* a solver's values grew without bound */
    CENN_ERROR_CANCELLED,   /* the caller's callback asked to stop */
    CENN_ERROR_INFEASIBLE,  /* no solution was found that meets every constraint */
    CENN_ERROR_WORKSPACE    /* a workspace is too small, or lacks the pass that a call needs */
} cenn_status;

/*
 * Told now and then what fraction of a long call is done, on the calling thread and in its
 * floating-point mode. Returning anything but 0 cancels the call.
 */
typedef int cenn_progress(void *user, double fraction);

/* "MAJOR.MINOR.PATCH". */
CENN_API const char *cenn_version(void);

/* One line of English in static storage; never NULL. */
CENN_API const char *cenn_status_message(cenn_status status);

#endif
