// A starter for a GPU kernel with fp8 scales, an epilogue, strides and experts:
//   gemmflops --plugin expert_layer.cu --n 1024 --dtype fp8 --scale row --experts 8 --epilogue bias
#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <gemmflops_plugin.h>

__device__ float scale_at(const float* scales, gemmflops_scale_layout layout, int64_t matrix,
                          int64_t side, int64_t depth) {
  if (!scales) return 1;
  return scales[matrix * layout.matrix_stride + side / layout.side_block * layout.side_stride +
                depth / 128 * layout.depth_stride];
}

__global__ void multiply(gemmflops_problem p, gemmflops_operands x) {
  const int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index >= p.m * p.n) return;
  const int64_t row = index / p.n;
  const int64_t column = index % p.n;
  int64_t expert = 0;
  while (p.experts > 1 && x.expert_offsets[expert + 1] <= row) ++expert;
  const auto* a = (const __nv_fp8_e4m3*)x.a + row * p.lda;
  const auto* b = (const __nv_fp8_e4m3*)x.b + (expert * p.n + column) * p.ldb;

  float total = 0;
  for (int64_t first = 0; first < p.k; first += 128) {
    float sum = 0;
    for (int64_t i = first; i < first + 128 && i < p.k; ++i) sum += float(a[i]) * float(b[i]);
    total += sum * scale_at(x.a_scales, p.a_scales, 0, row, first) *
             scale_at(x.b_scales, p.b_scales, expert, column, first);
  }
  float y = float(p.alpha) * total;
  if (x.c0) y += float(p.beta) * float(((const __nv_bfloat16*)x.c0)[row * p.ldc + column]);
  if (x.bias) y += float(((const __nv_bfloat16*)x.bias)[expert * p.n + column]);
  if (p.activation == GEMMFLOPS_RELU) y = fmaxf(y, 0);
  if (p.activation == GEMMFLOPS_GELU)
    y *= 0.5F * (1 + tanhf(0.79788456F * (y + 0.044715F * y * y * y)));
  ((__nv_bfloat16*)x.c)[row * p.ldc + column] = __nv_bfloat16(y);
}

static const char* decline(const gemmflops_problem* p) {
  if (p->dtype != GEMMFLOPS_FP8) return "this kernel takes fp8";
  if (p->a_transposed || !p->b_transposed || p->batch > 1)
    return "this kernel takes one nt product";
  return nullptr;
}

static const char* launch(const gemmflops_problem* p, const gemmflops_operands* x) {
  multiply<<<unsigned((p->m * p->n + 255) / 256), 256, 0, cudaStream_t(x->stream)>>>(*p, *x);
  const cudaError_t status = cudaGetLastError();
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

const gemmflops_kernel gemmflops_plugin = {GEMMFLOPS_PLUGIN_VERSION,
                                           GEMMFLOPS_GPU,
                                           decline,
                                           nullptr,
                                           launch,
                                           GEMMFLOPS_TAKES_EPILOGUE | GEMMFLOPS_TAKES_SCALES |
                                               GEMMFLOPS_TAKES_STRIDES | GEMMFLOPS_TAKES_EXPERTS};
