/* A MEX function that gives the bytes in use on glibc's heap. With an argument, it leaks. */
#include <malloc.h>
#include <mex.h>

static void *volatile lost;

void mexFunction(int nlhs, mxArray *plhs[], int nrhs, const mxArray *prhs[])
{
    (void)nlhs, (void)prhs;
    if (nrhs)
        lost = malloc(1000);
    const struct mallinfo2 heap = mallinfo2();
    plhs[0] = mxCreateDoubleScalar((double)(heap.uordblks + heap.hblkhd));
}
