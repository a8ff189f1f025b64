#include "tools/cenn/interrupt.h"

#include <signal.h>
#include <stdio.h>

static volatile sig_atomic_t interrupted;
static struct sigaction before;

static void note_interrupt(int number)
{
    (void)number;
    interrupted = 1;
}

void interrupt_catch(void)
{
    const struct sigaction asking = {.sa_handler = note_interrupt,
                                     .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, NULL, &before);
    if (before.sa_handler != SIG_IGN)
        sigaction(SIGINT, &asking, NULL);
}

void interrupt_release(void)
{
    sigaction(SIGINT, &before, NULL);
}

bool was_interrupted(void)
{
    return interrupted;
}

void interrupt_pass_on(void)
{
    if (interrupted) {
        (void)fflush(stdout);
        (void)raise(SIGINT);
    }
}
