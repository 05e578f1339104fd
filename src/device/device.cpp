#include "device/device.hpp"

#include <fmt/format.h>

#include "util/stopwatch.hpp"
#include "util/text.hpp"

namespace gemmflops {

Timing Batch::run_repeatedly(int times) {
  Timing total;
  for (int i = 0; i < times; ++i) {
    const Timing timing = run(false);
    total = {total.seconds + timing.seconds, timing.clock_mhz};
  }
  return total;
}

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
