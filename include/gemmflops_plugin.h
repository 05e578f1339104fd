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

#define GEMMFLOPS_PLUGIN_VERSION 1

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
  GEMMFLOPS_INT8 = 7      /* int8_t            int32_t */
};

/* C(m x n) = alpha * A(m x k) * B(k x n) + beta * C0, `batch` times. Matrices are row-major with no
   padding, and those of a batch lie one after another. */
struct gemmflops_problem {
  int32_t dtype;
  int32_t a_transposed; /* A is stored as k x m */
  int32_t b_transposed; /* B is stored as n x k */
  int64_t m, n, k, batch;
  double alpha, beta;
};

/* In the device's memory, and aligned to 256 bytes. They change from launch to launch. */
struct gemmflops_operands {
  const void* a;
  const void* b;
  const void* c0;  /* null when beta is 0 */
  void* c;         /* write all of it; what it holds beforehand is not C0 */
  void* workspace; /* null if none was asked for */
  void* stream;    /* the cudaStream_t to launch on; null on the CPU */
};

/* To foresee a long launch, these are also called with smaller problems than the one asked for. */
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
};

__attribute__((visibility("default"))) extern const struct gemmflops_kernel gemmflops_plugin;

#ifdef __cplusplus
}
#endif

#endif
