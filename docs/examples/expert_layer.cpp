// A starter for a CPU kernel with an epilogue, strides and experts:
//   gemmflops --plugin expert_layer.cpp --n 512 --experts 8 --epilogue bias-gelu --lda 520
#include <gemmflops_plugin.h>

#include <cmath>

static const char* decline(const gemmflops_problem* p) {
  if (p->dtype != GEMMFLOPS_FP32) return "this kernel takes fp32";
  if (p->a_transposed || p->b_transposed || p->batch > 1) return "this kernel takes one nn product";
  return nullptr;
}

static float activate(int32_t activation, float x) {
  if (activation == GEMMFLOPS_RELU) return std::fmax(x, 0.0F);
  if (activation != GEMMFLOPS_GELU) return x;
  return 0.5F * x * (1 + std::tanh(0.79788456F * (x + 0.044715F * x * x * x)));
}

static const char* launch(const gemmflops_problem* p, const gemmflops_operands* x) {
  const auto* c0 = static_cast<const float*>(x->c0);
  const auto* bias = static_cast<const float*>(x->bias);
#pragma omp parallel for
  for (int64_t row = 0; row < p->m; ++row) {
    int64_t expert = 0;
    while (p->experts > 1 && x->expert_offsets[expert + 1] <= row) ++expert;
    const float* a = static_cast<const float*>(x->a) + row * p->lda;
    const float* b = static_cast<const float*>(x->b) + expert * p->k * p->ldb;
    float* c = static_cast<float*>(x->c) + row * p->ldc;
    for (int64_t j = 0; j < p->n; ++j) c[j] = 0;
    for (int64_t i = 0; i < p->k; ++i) {
      for (int64_t j = 0; j < p->n; ++j) c[j] += a[i] * b[i * p->ldb + j];
    }
    for (int64_t j = 0; j < p->n; ++j) {
      float sum = float(p->alpha) * c[j];
      if (c0) sum += float(p->beta) * c0[row * p->ldc + j];
      if (bias) sum += bias[expert * p->n + j];
      c[j] = activate(p->activation, sum);
    }
  }
  return nullptr;
}

const gemmflops_kernel gemmflops_plugin = {
    GEMMFLOPS_PLUGIN_VERSION,
    GEMMFLOPS_CPU,
    decline,
    nullptr,
    launch,
    GEMMFLOPS_TAKES_EPILOGUE | GEMMFLOPS_TAKES_STRIDES | GEMMFLOPS_TAKES_EXPERTS};
