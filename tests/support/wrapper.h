/* With the linker's --wrap=name, calls to `name` come here, and __real_name is the original. */
#ifndef CENN_TESTS_SUPPORT_WRAPPER_H
#define CENN_TESTS_SUPPORT_WRAPPER_H

#define WRAPPER(result, name, parameters) \
    result __real_##name parameters;      \
    result __wrap_##name parameters;      \
    result __wrap_##name parameters

#endif
