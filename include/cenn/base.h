/* The library's version, its status codes, and the progress callback. */
#ifndef CENN_BASE_H
#define CENN_BASE_H

/* On Windows, a program calls the DLL or the static library without defining any macro. */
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
    CENN_ERROR_TEMPLATE,    /* a template is invalid, e.g. a side is even or over CENN_MAX_K */
    CENN_ERROR_OVERLAP,     /* an output shares memory that it may not share */
    CENN_ERROR_MEMORY,      /* an allocation failed */
    CENN_ERROR_ISA,         /* the requested variant is unknown, or cannot run on this CPU */
    CENN_ERROR_NEEDS_SLEEF, /* the library was built without SLEEF */
    CENN_ERROR_NEEDS_HWLOC, /* the library was built without hwloc, or hwloc failed */
    CENN_ERROR_NOT_FINITE,  /* a solver's input holds a NaN or an infinity */
    CENN_ERROR_DIVERGED,    /* a solver's values grew without bound */
    CENN_ERROR_CANCELLED,   /* the caller's callback asked to stop */
    CENN_ERROR_INFEASIBLE,  /* no solution was found that meets every constraint */
    CENN_ERROR_WORKSPACE    /* a workspace is too small, or holds no matching forward pass */
} cenn_status;

/*
 * A long call reports the fraction of its work that is done to this callback, on the calling thread
 * and in the caller's floating-point mode. Returning anything but 0 cancels the call.
 */
typedef int cenn_progress(void *user, double fraction);

/* Returns the version of the library as "MAJOR.MINOR.PATCH". */
CENN_API const char *cenn_version(void);

/* Returns a one-line English description of a status, in static storage. It is never NULL. */
CENN_API const char *cenn_status_message(cenn_status status);

#endif
