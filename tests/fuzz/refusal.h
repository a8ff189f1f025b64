/* Runs a reader so that one which would exit on bad input returns to the fuzzer instead. */
#ifndef CENN_TESTS_FUZZ_REFUSAL_H
#define CENN_TESTS_FUZZ_REFUSAL_H

/* Frees what an exiting reader held, and aborts if one that returned has leaked. */
void read_or_refuse(void (*reader)(const char *path), const char *path);

#endif
