/*
 * The MEX interface has no way to ask about Ctrl-C, so this file alone reads each program's own
 * flag. A signal handler would not serve: MATLAB's Ctrl-C is no signal, and Octave waits for its
 * signals in a thread of its own.
 */
#include "arguments.h"

#include <signal.h>
#include <stdbool.h>

#ifdef MATLAB_MEX_FILE
bool utIsInterruptPending(void); /* from libut */
#define IS_INTERRUPTED() utIsInterruptPending()
#else
extern volatile sig_atomic_t octave_interrupt_state;
#define IS_INTERRUPTED() (octave_interrupt_state > 0)
#endif

int cancel_if_interrupted(void *user, double fraction)
{
    (void)user, (void)fraction;
    return IS_INTERRUPTED();
}
