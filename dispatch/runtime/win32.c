/* os.h and thread.h for Windows. */
#define WIN32_LEAN_AND_MEAN
#include <limits.h>
#include <malloc.h>
#include <process.h>
#include <stdint.h>
#include <windows.h>

#include "dispatch/runtime/os.h"
#include "dispatch/runtime/quota.h"
#include "dispatch/runtime/thread.h"

_Static_assert(sizeof(SRWLOCK) == sizeof(void *) && sizeof(CONDITION_VARIABLE) == sizeof(void *) &&
                   sizeof(INIT_ONCE) == sizeof(void *),
               "thread.h keeps each of these in a pointer");

void *cenn_os_aligned_alloc(size_t alignment, size_t bytes)
{
    /* Not every C runtime notices when adding the padding overflows. */
    return bytes > SIZE_MAX / 2 ? NULL : _aligned_malloc(bytes, alignment);
}

void cenn_os_aligned_free(void *memory)
{
    _aligned_free(memory);
}

/* Large pages need a privilege that ordinary users lack. */
void cenn_os_prefer_huge_pages(void *memory, size_t bytes)
{
    (void)memory, (void)bytes;
}

double cenn_os_seconds(void)
{
    LARGE_INTEGER ticks, per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return (double)ticks.QuadPart / (double)per_second.QuadPart;
}

bool cenn_os_has_sdot(void)
{
    const DWORD dot_product = 43; /* PF_ARM_V82_DP_INSTRUCTIONS_AVAILABLE, in newer headers */
    return IsProcessorFeaturePresent(dot_product);
}

/* The mask is empty if the process spans several groups of 64 processors. */
int cenn_os_allowed_cpus(void)
{
    DWORD_PTR process, system;
    if (GetProcessAffinityMask(GetCurrentProcess(), &process, &system) && process)
        return __builtin_popcountll(process);
    const DWORD active = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    return active > 1 ? (int)active : 1;
}

/* Windows has no control groups. */
int cenn_cpu_quota(const char *root)
{
    (void)root;
    return INT_MAX;
}

long cenn_os_process_id(void)
{
    return (long)GetCurrentProcessId();
}

static unsigned __stdcall run_thread(void *argument)
{
    const Thread *thread = argument;
    thread->run(thread->argument);
    return 0;
}

bool cenn_thread_start(Thread *thread)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the C runtime returns the handle as a number */
    thread->handle = (HANDLE)_beginthreadex(NULL, THREAD_STACK_BYTES, run_thread, thread,
                                            STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    return thread->handle != NULL;
}

void cenn_thread_join(Thread *thread)
{
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
}

void cenn_thread_yield(void)
{
    SwitchToThread();
}

void cenn_once(Once *once, void (*function)(void))
{
    BOOL is_first;
    if (InitOnceBeginInitialize((INIT_ONCE *)once, 0, &is_first, NULL) && is_first) {
        function();
        InitOnceComplete((INIT_ONCE *)once, 0, NULL);
    }
}

bool cenn_bell_wait(Bell *bell, bool (*is_ready)(const void *context), const void *context,
                    int milliseconds)
{
    SRWLOCK *lock = (SRWLOCK *)&bell->lock;
    const DWORD limit = milliseconds == FOREVER ? INFINITE : (DWORD)milliseconds;
    AcquireSRWLockExclusive(lock);
    while (!is_ready(context) &&
           SleepConditionVariableSRW((CONDITION_VARIABLE *)&bell->condition, lock, limit, 0))
        continue;
    ReleaseSRWLockExclusive(lock);
    return is_ready(context);
}

void cenn_bell_ring(Bell *bell)
{
    AcquireSRWLockExclusive((SRWLOCK *)&bell->lock);
    WakeAllConditionVariable((CONDITION_VARIABLE *)&bell->condition);
    ReleaseSRWLockExclusive((SRWLOCK *)&bell->lock);
}

/* Win32's locks and conditions hold no resources. */
void cenn_bell_destroy(Bell *bell)
{
    (void)bell;
}
