/* Ctrl-C during a call of the library, which must be cancelled rather than jumped out of. */
#ifndef CENN_OCTAVE_INTERRUPT_H
#define CENN_OCTAVE_INTERRUPT_H

#include <cenn/cenn.h>

/* It leaves the interrupt pending, for check_status to hand back to the interpreter. */
cenn_progress cancel_if_interrupted;

#endif
