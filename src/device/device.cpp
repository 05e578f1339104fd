#include "device/device.hpp"

#include <fmt/format.h>

#include "util/stopwatch.hpp"
#include "util/text.hpp"

namespace gemmflops {

std::unique_ptr<Batch> bare_batch(Device& device, const std::function<void(void*)>& launch,
                                  int count, Replay replay) {
  return device.batch(
      {}, [launch](const Operands&, void* stream) { launch(stream); },
      std::vector<Operands>(static_cast<std::size_t>(count)), replay);
}

Timing fastest_run(Batch& batch, double seconds) {
  const Stopwatch spent;
  Timing best = batch.run(false);
  do {
    const Timing timing = batch.run(false);
    if (timing.seconds < best.seconds) best = timing;
  } while (spent.seconds() < seconds);
  return best;
}

std::string memory_shortfall(double needed_bytes, Index free_bytes) {
  return fmt::format("needs {} ({:.0f} bytes), and {} ({} bytes) are free",
                     bytes_in_words(needed_bytes), needed_bytes,
                     bytes_in_words(static_cast<double>(free_bytes)), free_bytes);
}

}  // namespace gemmflops
