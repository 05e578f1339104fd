// A starter for a CPU kernel: gemmflops --plugin my_kernel.cpp --n 1024
#include <gemmflops_plugin.h>

#ifndef TILE  // The columns of C in one strip. Try --define TILE=32,64,128
#define TILE 256
#endif

static const char* decline(const gemmflops_problem* p) {
  if (p->dtype != GEMMFLOPS_FP32) return "this kernel takes fp32";
  if (p->a_transposed || p->b_transposed || p->batch > 1) return "this kernel takes one nn product";
  return nullptr;
}

static const char* launch(const gemmflops_problem* p, const gemmflops_operands* x) {
  const auto* a = static_cast<const float*>(x->a);
  const auto* b = static_cast<const float*>(x->b);
  const auto* c0 = static_cast<const float*>(x->c0);
#pragma omp parallel for collapse(2)
  for (int64_t first = 0; first < p->n; first += TILE) {
    for (int64_t row = 0; row < p->m; ++row) {
      const int64_t end = first + TILE < p->n ? first + TILE : p->n;
      float* c = static_cast<float*>(x->c) + row * p->n;
      for (int64_t j = first; j < end; ++j) c[j] = c0 ? float(p->beta) * c0[row * p->n + j] : 0;
      for (int64_t i = 0; i < p->k; ++i) {
        const float factor = float(p->alpha) * a[row * p->k + i];
        for (int64_t j = first; j < end; ++j) c[j] += factor * b[i * p->n + j];
      }
    }
  }
  return nullptr;
}

const gemmflops_kernel gemmflops_plugin = {GEMMFLOPS_PLUGIN_VERSION, GEMMFLOPS_CPU, decline,
                                           nullptr, launch};
