/* While a solver runs, the first Ctrl-C asks it to stop, and a second ends the program. */
#ifndef CENN_TOOLS_INTERRUPT_H
#define CENN_TOOLS_INTERRUPT_H

#include <stdbool.h>

void interrupt_catch(void);
void interrupt_release(void);

bool was_interrupted(void);

/* After a Ctrl-C, ends the program by that signal, so that a shell loop around it ends too. */
void interrupt_pass_on(void);

#endif
