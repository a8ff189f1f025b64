/* Shifts an image to the east, with a template that reads each cell's western neighbour. */
#include <cenn/cenn.h>
#include <stdio.h>

int main(void)
{
    const float image[2][3] = {{1, 2, 3}, {4, 5, 6}};
    const float west[3][3] = {{0, 0, 0}, {1, 0, 0}, {0, 0, 0}};
    float result[2][3];

    const cenn_plane weights = cenn_plane_f32(*west, 3, 3, 3); /* rows, columns, stride */
    const cenn_plane in = cenn_plane_f32(*image, 2, 3, 3), out = cenn_plane_f32(*result, 2, 3, 3);
    const cenn_boundary periodic = {CENN_BOUNDARY_PERIODIC, 0};
    const cenn_status status = cenn_correlate(&weights, periodic, &in, &out);
    if (status != CENN_OK) {
        puts(cenn_status_message(status));
        return 1;
    }
    printf("%g %g %g\n", result[0][0], result[0][1], result[0][2]); /* 3 1 2 */
    return 0;
}
