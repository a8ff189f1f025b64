/* os.h and thread.h for POSIX systems. Features that only Linux has are used where they exist. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for sched_getaffinity */
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/auxv.h>
#include <sys/mman.h>
#endif

#include "dispatch/runtime/os.h"
#include "dispatch/runtime/thread.h"

enum {
    NANOSECONDS = 1000000000
};

void *cenn_os_aligned_alloc(size_t alignment, size_t bytes)
{
    const size_t whole_units = (bytes + alignment - 1) / alignment * alignment;
    return whole_units < bytes ? NULL : aligned_alloc(alignment, whole_units);
}

void cenn_os_aligned_free(void *memory)
{
    free(memory);
}

void cenn_os_prefer_huge_pages(void *memory, size_t bytes)
{
#ifdef MADV_HUGEPAGE
    (void)madvise(memory, bytes, MADV_HUGEPAGE);
#else
    (void)memory, (void)bytes;
#endif
}

double cenn_os_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / NANOSECONDS;
}

bool cenn_os_has_sdot(void)
{
#if defined(__aarch64__) && defined(__linux__)
    return getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
#elif defined(__ARM_FEATURE_DOTPROD) /* as on every Arm Mac */
    return true;
#else
    return false;
#endif
}

int cenn_os_allowed_cpus(void)
{
#ifdef __linux__
    cpu_set_t sets[8]; /* 8192 CPUs, the most that Linux supports */
    if (sched_getaffinity(0, sizeof sets, sets) == 0)
        return CPU_COUNT_S(sizeof sets, sets);
#endif
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 1 ? (int)online : 1;
}

long cenn_os_process_id(void)
{
    return getpid();
}

static void *run_thread(void *argument)
{
    const Thread *thread = argument;
    thread->run(thread->argument);
    return NULL;
}

/* The new thread blocks all signals, so that the caller's handlers run on the caller's threads. */
bool cenn_thread_start(Thread *thread)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(&thread->handle, &attributes, run_thread, thread) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

void cenn_thread_join(Thread *thread)
{
    pthread_join(thread->handle, NULL);
}

void cenn_thread_yield(void)
{
    sched_yield();
}

void cenn_once(Once *once, void (*function)(void))
{
    pthread_once(once, function);
}

static struct timespec time_after(int milliseconds)
{
    struct timespec then;
    clock_gettime(CLOCK_REALTIME, &then);
    const long long nanoseconds = then.tv_nsec + milliseconds * 1000000LL;
    then.tv_sec += nanoseconds / NANOSECONDS;
    then.tv_nsec = nanoseconds % NANOSECONDS;
    return then;
}

bool cenn_bell_wait(Bell *bell, bool (*is_ready)(const void *context), const void *context,
                    int milliseconds)
{
    pthread_mutex_lock(&bell->lock);
    if (milliseconds == FOREVER) {
        while (!is_ready(context))
            pthread_cond_wait(&bell->condition, &bell->lock);
    } else {
        const struct timespec deadline = time_after(milliseconds);
        while (!is_ready(context) &&
               pthread_cond_timedwait(&bell->condition, &bell->lock, &deadline) == 0)
            continue;
    }
    pthread_mutex_unlock(&bell->lock);
    return is_ready(context);
}

void cenn_bell_ring(Bell *bell)
{
    pthread_mutex_lock(&bell->lock);
    pthread_cond_broadcast(&bell->condition);
    pthread_mutex_unlock(&bell->lock);
}

void cenn_bell_destroy(Bell *bell)
{
    pthread_cond_destroy(&bell->condition);
    pthread_mutex_destroy(&bell->lock);
}
