/* The few operations on threads that the pool needs. posix.c and win32.c implement them. */
#ifndef CENN_DISPATCH_RUNTIME_THREAD_H
#define CENN_DISPATCH_RUNTIME_THREAD_H

#include <stdbool.h>

#ifdef _WIN32
/* Each of Win32's objects is one pointer, so <windows.h> and its macros can stay in win32.c. */
typedef void *ThreadHandle, *Once;
typedef struct {
    void *lock, *condition;
} Bell;
/* clang-format off */
#define ONCE_INIT 0
#define BELL_INIT {0, 0}
#else
#include <pthread.h>
typedef pthread_t ThreadHandle;
typedef pthread_once_t Once;
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t condition;
} Bell;
#define ONCE_INIT PTHREAD_ONCE_INIT
#define BELL_INIT {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER}
/* clang-format on */
#endif

enum {
    THREAD_STACK_BYTES = 1 << 20, /* musl's default is too small for the backward layer's tile */
    FOREVER = -1
};

typedef struct {
    void (*run)(void *argument);
    void *argument;
    ThreadHandle handle;
} Thread;

/*
 * Calls run(argument) on a new thread, or returns false if none can be started. `thread` must stay
 * at the same address until it is joined.
 */
bool cenn_thread_start(Thread *thread);
void cenn_thread_join(Thread *thread);

/* Lets another thread have this CPU. */
void cenn_thread_yield(void);

/* The first caller runs `function`, and the others wait until it has returned. */
void cenn_once(Once *once, void (*function)(void));

/*
 * Sleeps until is_ready(context), and returns false if `milliseconds` (or FOREVER) pass first.
 * The thread that makes the condition true must then ring the bell.
 */
bool cenn_bell_wait(Bell *bell, bool (*is_ready)(const void *context), const void *context,
                    int milliseconds);
void cenn_bell_ring(Bell *bell);
void cenn_bell_destroy(Bell *bell);

#endif
