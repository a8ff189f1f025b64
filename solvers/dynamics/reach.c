/* How far a change can travel in one run. */
#include "solvers/dynamics/coupling.h"
#include "solvers/dynamics/runge_kutta.h"
#include "solvers/dynamics/settings.h"

/* The first evaluation reads the input and the state. Each later one spreads only the state. */
static uint64_t distance_after(uint64_t evaluations, ptrdiff_t of_state, ptrdiff_t of_input)
{
    if (evaluations == 0)
        return 0;
    return (uint64_t)max_index(of_state, of_input) + (evaluations - 1) * (uint64_t)of_state;
}

cenn_status cenn_simulation_reach(const cenn_simulation *simulation, uint64_t *rows, uint64_t *cols)
{
    cenn_simulation s = CENN_SIMULATION_INIT;
    if (!rows || !cols || !adopt_options(&s, simulation))
        return CENN_ERROR_ARGUMENT;
    if (is_discrete(s.method))
        s.step = 1;
    if (!is_method(s.method) || s.method == CENN_METHOD_RK45 || !is_positive(s.step) ||
        !is_within(s.time / s.step, 0, MAX_STEPS))
        return CENN_ERROR_ARGUMENT;
    cenn_status status = cenn_check_terms(&s);
    if (!status && s.a.data)
        status = check_template_alone(&s.a);
    if (!status && s.b.data)
        status = check_template_alone(&s.b);
    if (status)
        return status;

    Reach of_state = nonzero_reach(&s.a), of_input = nonzero_reach(&s.b);
    for (size_t t = 0; t < s.term_count; t++) {
        Reach *reach = s.terms[t].neighbour == CENN_SIGNAL_INPUT ? &of_input : &of_state;
        *reach = wider_reach(*reach, nonzero_reach(&s.terms[t].weights));
    }
    const uint64_t evaluations =
        cenn_plan_steps(&s, s.time).steps * (uint64_t)tableau_of(s.method)->stages;
    *rows = distance_after(evaluations, of_state.rows, of_input.rows);
    *cols = distance_after(evaluations, of_state.cols, of_input.cols);
    return CENN_OK;
}
