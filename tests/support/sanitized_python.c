/* Python with the sanitizers' runtime in it, which an instrumented extension needs to be imported.
 */
#include <Python.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the runtime looks for these names */
const char *__asan_default_options(void);
const char *__lsan_default_suppressions(void);

/*
 * Python and its packages never free much of their memory. A stack of two frames names only who
 * called malloc, so theirs can be suppressed without hiding the extension's, which they call.
 * The fixture `package` asks for the check, since pytest would not see one at a worker's exit.
 * clang 14 now and then misjudges where a loaded module's thread-local storage lies, and its check
 * then crashes, so it is told not to track that.
 */
const char *__asan_default_options(void)
{
    return "malloc_context_size=2:leak_check_at_exit=0:print_suppressions=0:"
           "allocator_may_return_null=1:intercept_tls_get_addr=0";
}

const char *__lsan_default_suppressions(void)
{
    return "leak:libpython3\nleak:^/usr/lib/python3\n";
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void *allocate_arena(void *context, size_t size)
{
    (void)context;
    return malloc(size);
}

static void free_arena(void *context, void *arena, size_t size)
{
    (void)context, (void)size;
    free(arena);
}

int main(int argc, char **argv)
{
    /* Python would map the pools of its small objects, and the check would miss their pointers. */
    PyObject_SetArenaAllocator(&(PyObjectArenaAllocator){NULL, allocate_arena, free_arena});
    return Py_BytesMain(argc, argv);
}
