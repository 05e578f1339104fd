#pragma once

#include "device/cuda/timer.hpp"

namespace gemmflops {

/// Launches replayed from a CUDA graph or, if they can't be captured, made one by one.
class CudaBatch : public Batch {
 public:
  CudaBatch(CudaTimer& timer, cudaStream_t stream, Launch launch, std::vector<Operands> operands,
            Replay replay);

  Timing run(bool cold) override;
  Timing run_repeatedly(int times) override;
  [[nodiscard]] std::optional<std::string> caveat() const override;

 private:
  void launch_all() const;
  [[nodiscard]] OwnedGraphExec capture() const;

  CudaTimer& timer_;
  cudaStream_t stream_;
  Launch launch_;
  std::vector<Operands> operands_;
  OwnedGraphExec graph_;
};

}  // namespace gemmflops
