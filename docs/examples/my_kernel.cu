// A starter for a GPU kernel: gemmflops --plugin my_kernel.cu --n 4096
#include <gemmflops_plugin.h>

// Try --define TILE=32,64,128,256 --define UNROLL=1,4,8
#ifndef TILE  // The elements of C that one block computes, one a thread.
#define TILE 256
#endif
#ifndef UNROLL
#define UNROLL 4
#endif
constexpr int kUnroll = UNROLL;

__global__ void multiply(gemmflops_problem p, const float* a, const float* b, const float* c0,
                         float* c) {
  const int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index >= p.m * p.n) return;
  const int64_t row = index / p.n;
  const int64_t column = index % p.n;
  float sum = 0;
#pragma unroll kUnroll
  for (int64_t i = 0; i < p.k; ++i) sum += a[row * p.k + i] * b[i * p.n + column];
  c[index] = float(p.alpha) * sum + (c0 ? float(p.beta) * c0[index] : 0);
}

static const char* decline(const gemmflops_problem* p) {
  if (p->dtype != GEMMFLOPS_FP32) return "this kernel takes fp32";
  if (p->a_transposed || p->b_transposed || p->batch > 1) return "this kernel takes one nn product";
  return nullptr;
}

static const char* launch(const gemmflops_problem* p, const gemmflops_operands* x) {
  const auto blocks = unsigned((p->m * p->n + TILE - 1) / TILE);
  multiply<<<blocks, TILE, 0, cudaStream_t(x->stream)>>>(*p, (const float*)x->a, (const float*)x->b,
                                                         (const float*)x->c0, (float*)x->c);
  const cudaError_t status = cudaGetLastError();
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

const gemmflops_kernel gemmflops_plugin = {GEMMFLOPS_PLUGIN_VERSION, GEMMFLOPS_GPU, decline,
                                           nullptr, launch};
