/*
 * The part of <immintrin.h> that a build's flags allow it to use. gcc takes a third of a second to
 * read all of it, which for most files of kernels is longer than the rest of their compilation.
 */
#ifndef CENN_KERNELS_ISA_X86_INTRINSICS_H
#define CENN_KERNELS_ISA_X86_INTRINSICS_H

#if defined(__clang__) || !defined(__AVX2__) || defined(_IMMINTRIN_H_INCLUDED)
#include <immintrin.h>
#else
/* The parts refuse to be included without the guard of the whole, and their order matters. */
#define _IMMINTRIN_H_INCLUDED
/* clang-format off */
#include <smmintrin.h>
#include <avxintrin.h>
#include <avx2intrin.h>
#include <fmaintrin.h>
#ifdef __AVX512F__
#include <avx512fintrin.h>
#include <avx512dqintrin.h>
#endif
/* clang-format on */
#endif

#endif
