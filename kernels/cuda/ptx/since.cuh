// Every kernel is compiled for every architecture. One that lacks an instruction gets a trap in its
// place, which the host never lets it reach: see DeviceInfo::usable_capability.
#pragma once

#ifdef __CUDA_ARCH__
#define GEMMFLOPS_ARCH (__CUDA_ARCH__ / 10)
#else
#define GEMMFLOPS_ARCH 90  // The host only parses the kernels.
#endif

#define ASM_SINCE(CAPABILITY, ...)                  \
  do {                                              \
    if constexpr (GEMMFLOPS_ARCH >= (CAPABILITY)) { \
      asm volatile(__VA_ARGS__);                    \
    } else {                                        \
      __trap();                                     \
    }                                               \
  } while (false)
