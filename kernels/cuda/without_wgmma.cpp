// Stands in for the kernels that need Hopper's own instructions, in a build for other cards.
#include "device/cuda/open_cuda.hpp"
#include "kernels/cuda/gpu_kernels.hpp"
#include "kernels/cuda/split/split.hpp"
#include "probe/gpu_loops.hpp"
#include "util/errors.hpp"

namespace gemmflops {

constexpr const char* kLeftOut = "this build is for another card; scripts/run builds for this one";

Launcher gpu::wgmma_launcher(const Problem&, const Tiling&, Device&) {
  throw Unsupported(kLeftOut);
}
Launcher gpu::dmma_launcher(const Problem&, const Tiling&, Device&) { throw Unsupported(kLeftOut); }
Launcher gpu::ffma_launcher(const Problem&, const Tiling&, Device&) { throw Unsupported(kLeftOut); }
Launcher gpu::split_launcher(const Problem&, const Tiling&, Device&) {
  throw Unsupported(kLeftOut);
}
std::vector<Launcher> gpu::prepare_split(const Problem&, Device&) { throw Unsupported(kLeftOut); }
bool wgmma_code_loads() { return false; }
void add_wgmma_loops(Device&, std::vector<Loop>&) {}

}  // namespace gemmflops
