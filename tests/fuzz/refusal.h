/* Runs a reader as the Python package does, so that bad input is a return to the fuzzer. */
#ifndef CENN_TESTS_FUZZ_REFUSAL_H
#define CENN_TESTS_FUZZ_REFUSAL_H

/* Frees what a refusing reader held, and aborts if one that returned has leaked. */
void read_or_refuse(void (*reader)(const char *path), const char *path);

#endif
