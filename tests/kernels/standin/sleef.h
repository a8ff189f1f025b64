/* SLEEF's AVX-512 functions for the stand-in, from the scalar ones that give the same bits. */
#ifndef CENN_TESTS_KERNELS_STANDIN_SLEEF_H
#define CENN_TESTS_KERNELS_STANDIN_SLEEF_H

#include <immintrin.h>

#define FROM_SCALAR(name)                                            \
    float Sleef_finz_##name##f1_u10purecfma(float);                  \
    double Sleef_finz_##name##d1_u10purecfma(double);                \
    LANEWISE(__m512, Sleef_finz_##name##f16_u10avx512f, (__m512 a),  \
             Sleef_finz_##name##f1_u10purecfma(a.lane[t]))           \
    LANEWISE(__m512d, Sleef_finz_##name##d8_u10avx512f, (__m512d a), \
             Sleef_finz_##name##d1_u10purecfma(a.lane[t]))

FROM_SCALAR(tanh)
FROM_SCALAR(exp)
FROM_SCALAR(log)
FROM_SCALAR(cos)

#endif
