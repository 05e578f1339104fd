/* The interface for your own kernel. C99 or C++.

   Define `gemmflops_plugin` in a .cu or .cpp file, or in a shared library, and run
       gemmflops --plugin my_kernel.cu --n 4096

   Later versions only add fields, at the end of these structs, and go on loading older plugins. */
#ifndef GEMMFLOPS_PLUGIN_H
#define GEMMFLOPS_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GEMMFLOPS_PLUGIN_VERSION 2

enum { GEMMFLOPS_CPU = 0, GEMMFLOPS_GPU = 1 };

/*                           A and B           C and C0 */
enum {
  GEMMFLOPS_FP64 = 0,     /* double            double */
  GEMMFLOPS_FP32 = 1,     /* float             float */
  GEMMFLOPS_TF32 = 2,     /* float, as tf32    float */
  GEMMFLOPS_FP16 = 3,     /* __half            __half */
  GEMMFLOPS_BF16 = 4,     /* __nv_bfloat16     __nv_bfloat16 */
  GEMMFLOPS_FP8 = 5,      /* __nv_fp8_e4m3     __nv_bfloat16 */
  GEMMFLOPS_FP8_FAST = 6, /* the same, and sums may stay in the tensor core */
  GEMMFLOPS_INT8 = 7,     /* int8_t            int32_t */
  GEMMFLOPS_FP8_E5M2 = 8, /* as FP8, with A in __nv_fp8_e5m2 */
  GEMMFLOPS_INT32 = 9     /* only ever an out_dtype */
};

/* GELU is 0.5x(1 + tanh(sqrt(2/pi)(x + 0.044715x^3))). */
enum { GEMMFLOPS_NO_ACTIVATION = 0, GEMMFLOPS_RELU = 1, GEMMFLOPS_GELU = 2 };

enum {
  GEMMFLOPS_NO_SCALES = 0,
  GEMMFLOPS_TENSOR_SCALES = 1, /* one for each matrix */
  GEMMFLOPS_ROW_SCALES = 2,    /* one for each row of A, and each column of B */
  GEMMFLOPS_BLOCK_SCALES = 3   /* A in blocks of 1 x 128, and B of 128 x 128 */
};

/* A plugin is given a problem that has one of these only if it says that it takes it. */
enum {
  GEMMFLOPS_TAKES_EPILOGUE = 1,  /* a bias or an activation */
  GEMMFLOPS_TAKES_OUT_DTYPE = 2, /* another C and C0 than in the table above */
  GEMMFLOPS_TAKES_SCALES = 4,
  GEMMFLOPS_TAKES_STRIDES = 8, /* gaps between rows. Don't read them, and leave C's as they are */
  GEMMFLOPS_TAKES_EXPERTS = 16,
  GEMMFLOPS_TAKES_FP8_E5M2 = 32
};

/* For row i of A, or column i of B, at `depth` along k, the scale is
   scales[matrix * matrix_stride + i / side_block * side_stride + depth / 128 * depth_stride] */
struct gemmflops_scale_layout {
  int64_t matrix_stride, side_block, side_stride, depth_stride;
};

/* C(m x n) = activation(alpha * scales * A(m x k) * B(k x n) + beta * C0 + bias), `batch` times.
   Matrices are row-major, and those of a batch lie one after another. */
struct gemmflops_problem {
  int32_t dtype;
  int32_t a_transposed; /* A is stored as k x m */
  int32_t b_transposed; /* B is stored as n x k */
  int64_t m, n, k, batch;
  double alpha, beta;

  /* Since version 2. */
  int32_t has_bias;
  int32_t activation;
  int32_t out_dtype;  /* of C and C0: GEMMFLOPS_FP64, FP32, FP16, BF16 or INT32 */
  int32_t bias_dtype; /* the same, except BF16 between fp8 inputs and an fp32 C */
  int32_t scale;
  struct gemmflops_scale_layout a_scales, b_scales;
  int64_t lda, ldb, ldc; /* elements from one stored row to the next; never 0 */
  /* With more than 1 there is no batch. A's and C's rows are sorted by expert, and each expert has
     its own matrix of B, with its scales and its bias. */
  int64_t experts;
};

/* In the device's memory, and aligned to 256 bytes. They change from launch to launch. */
struct gemmflops_operands {
  const void* a;
  const void* b;
  const void* c0;  /* null when beta is 0 */
  void* c;         /* write all of it; what it holds beforehand is not C0 */
  void* workspace; /* null if none was asked for */
  void* stream;    /* the cudaStream_t to launch on; null on the CPU */

  /* Since version 2. Each is null where the problem lacks it. */
  const void* bias; /* n for each expert; a batch shares them */
  const float* a_scales;
  const float* b_scales;
  const int32_t* expert_offsets; /* the first row of each expert, and then m. Some may have none */
};

/* To foresee a long launch, these are also called with smaller problems than the one asked for,
   which have no experts. */
struct gemmflops_kernel {
  int32_t version; /* GEMMFLOPS_PLUGIN_VERSION */
  int32_t device;  /* GEMMFLOPS_GPU or GEMMFLOPS_CPU */
  /* Why it can't run the problem, or null if it can. May itself be null. */
  const char* (*decline)(const struct gemmflops_problem*);
  /* The bytes of scratch that a launch needs. May be null. */
  size_t (*workspace_bytes)(const struct gemmflops_problem*);
  /* Does all the work, which is timed. Returns null, or an error's text. On a GPU it need only
     queue the work. */
  const char* (*launch)(const struct gemmflops_problem*, const struct gemmflops_operands*);

  /* Since version 2: any of GEMMFLOPS_TAKES_..., joined by |. May be left out. */
#if defined(__cplusplus) && __cplusplus >= 201402L
  uint32_t takes = 0;
#else
  uint32_t takes;
#endif
};

__attribute__((visibility("default"))) extern const struct gemmflops_kernel gemmflops_plugin;

#ifdef __cplusplus
}
#endif

#endif
