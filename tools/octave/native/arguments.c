#include "arguments.h"

#include <assert.h>
#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *const boundary_names[] = {"", "zero-flux", "periodic", NULL};

static const char *identifier_of(cenn_status status)
{
    switch (status) {
    case CENN_ERROR_SHAPE:
        return "cenn:size";
    case CENN_ERROR_TEMPLATE:
        return "cenn:template";
    case CENN_ERROR_MEMORY:
        return "cenn:memory";
    case CENN_ERROR_NOT_FINITE:
        return "cenn:notFinite";
    case CENN_ERROR_DIVERGED:
        return "cenn:diverged";
    case CENN_ERROR_CANCELLED:
        return "cenn:interrupted";
    default:
        return "cenn:value";
    }
}

void check_status(cenn_status status)
{
    /*
     * Running any statement lets the interpreter act on Ctrl-C. A plain error could be caught by
     * try.
     */
    if (status == CENN_ERROR_CANCELLED)
        mexEvalString("0;");
    if (status)
        mexErrMsgIdAndTxt(identifier_of(status), "%s", cenn_status_message(status));
}

static size_t count_of(const char *const *names)
{
    size_t count = 0;
    while (names[count])
        count++;
    return count;
}

static bool equal_in_any_case(const char *a, const char *b)
{
    while (*a && tolower((unsigned char)*a) == tolower((unsigned char)*b))
        a++, b++;
    return !*a && !*b;
}

/* The index of `word` among the names, or −1. */
static int index_of(const char *word, const char *const *names)
{
    for (int n = 0; names[n]; n++)
        if (equal_in_any_case(word, names[n]))
            return n;
    return -1;
}

static const char *listed(const char *const *names)
{
    const size_t capacity = 512;
    char *list = mxCalloc(capacity, 1);
    for (; *names; names++) {
        const size_t length = strlen(list);
        if (**names)
            (void)snprintf(list + length, capacity - length, "%s%s", length ? ", " : "", *names);
    }
    return list;
}

void allow_options(Options *options, const char *const *names)
{
    const size_t known = count_of(options->names), count = count_of(names);
    assert(known + count <= MAX_OPTIONS);
    memcpy(options->names + known, names, count * sizeof *names);
}

static void set_option(Options *options, const char *name, const mxArray *value)
{
    const int index = index_of(name, options->names);
    if (index < 0)
        RAISE("option", "'%s' is none of %s", name, listed(options->names));
    if (value && !mxIsEmpty(value))
        options->values[index] = value;
}

void set_pairs(Options *options, const mxArray *pairs)
{
    const size_t count = mxGetNumberOfElements(pairs);
    for (size_t n = 0; n < count; n += 2) {
        const Argument name = {"an option's name", mxGetCell(pairs, (mwIndex)n)};
        if (n + 1 == count || !is_text(name))
            RAISE("option", "options are pairs of a name and a value; the names are %s",
                  listed(options->names));
        set_option(options, take_text(name), mxGetCell(pairs, (mwIndex)n + 1));
    }
}

void set_fields(Options *options, const mxArray *records, size_t index)
{
    for (int n = 0; n < mxGetNumberOfFields(records); n++)
        set_option(options, mxGetFieldNameByNumber(records, n),
                   mxGetFieldByNumber(records, (mwIndex)index, n));
}

Argument option(const Options *options, const char *name)
{
    const int index = index_of(name, options->names);
    assert(index >= 0);
    return (Argument){name, options->values[index]};
}

bool is_text(Argument argument)
{
    const mxArray *array = argument.array;
    /* Octave 7 would leak the name of these classes. */
    if (!array || mxIsCell(array) || mxIsStruct(array) || mxIsNumeric(array))
        return false;
    return mxIsChar(array) || mxIsClass(array, "string");
}

bool is_word(Argument argument, const char *word)
{
    return is_text(argument) && equal_in_any_case(take_text(argument), word);
}

const char *take_text(Argument argument)
{
    mxArray *array = (mxArray *)argument.array, *characters = array;
    if (is_text(argument) && !mxIsChar(array)) /* MATLAB's strings in double quotes */
        mexCallMATLAB(1, &characters, 1, &array, "char");
    if (!is_text(argument) || mxGetM(characters) > 1)
        RAISE("type", "%s must be one row of text", argument.name);
    const size_t capacity = 4 * mxGetNumberOfElements(characters) + 1; /* enough for UTF-8 */
    char *text = mxCalloc(capacity, 1);
    mxGetString(characters, text, (mwSize)capacity);
    return text;
}

int take_choice(Argument argument, const char *const *names, int otherwise)
{
    if (!argument.array)
        return otherwise;
    const int index = is_text(argument) ? index_of(take_text(argument), names) : -1;
    if (index < 0)
        RAISE("value", "%s must be one of %s", argument.name, listed(names));
    return index;
}

static bool is_number(const mxArray *array)
{
    return array && (mxIsNumeric(array) || mxIsLogical(array)) && !mxIsComplex(array) &&
           mxGetNumberOfElements(array) == 1;
}

double take_number(Argument argument, double low, double high, double otherwise)
{
    if (!argument.array)
        return otherwise;
    if (!is_number(argument.array))
        RAISE("type", "%s must be one real number", argument.name);
    const double number = mxGetScalar(argument.array);
    if (!isfinite(number))
        RAISE("notFinite", "%s must be finite", argument.name);
    if (number < low || number > high)
        RAISE("value", "%s must be from %g to %g, not %g", argument.name, low, high, number);
    return number;
}

double take_whole(Argument argument, double low, double high, double otherwise)
{
    const double number = take_number(argument, low, high, otherwise);
    if (number != floor(number))
        RAISE("value", "%s must be a whole number, not %g", argument.name, number);
    return number;
}

static cenn_boundary take_boundary(const mxArray *array)
{
    const Argument argument = {"boundary", array};
    if (is_number(array))
        return (cenn_boundary){CENN_BOUNDARY_FIXED, take_number(argument, -FLT_MAX, FLT_MAX, 0)};
    const int kind = is_text(argument) ? index_of(take_text(argument), boundary_names) : -1;
    if (kind <= CENN_BOUNDARY_FIXED)
        RAISE("value", "boundary must be a number, 'zero-flux' or 'periodic', or two of these as "
                       "in {0, 'periodic'}");
    return (cenn_boundary){(cenn_boundary_kind)kind, 0};
}

BoundaryPair take_boundaries(Argument argument, double otherwise)
{
    const mxArray *given = argument.array;
    if (given && mxIsCell(given) && mxGetNumberOfElements(given) == 2)
        return (BoundaryPair){take_boundary(mxGetCell(given, 0)),
                              take_boundary(mxGetCell(given, 1))};
    const cenn_boundary all =
        given ? take_boundary(given) : (cenn_boundary){CENN_BOUNDARY_FIXED, otherwise};
    return (BoundaryPair){all, all};
}

bool is_pair(BoundaryPair boundaries)
{
    return boundaries.ends.kind != boundaries.sides.kind ||
           boundaries.ends.value != boundaries.sides.value;
}

static mxArray *make_boundary(cenn_boundary boundary)
{
    return boundary.kind ? mxCreateString(boundary_names[boundary.kind])
                         : mxCreateDoubleScalar(boundary.value);
}

mxArray *make_boundaries(cenn_boundary ends, const cenn_boundary *sides)
{
    if (!sides)
        return make_boundary(ends);
    mxArray *pair = mxCreateCellMatrix(1, 2);
    mxSetCell(pair, 0, make_boundary(ends));
    mxSetCell(pair, 1, make_boundary(*sides));
    return pair;
}

mxArray *make_records(size_t count, const char *const *fields)
{
    return mxCreateStructMatrix(1, (mwSize)count, (int)count_of(fields), (const char **)fields);
}
