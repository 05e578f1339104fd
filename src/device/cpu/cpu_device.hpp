#pragma once

#include <map>

#include "device/device.hpp"

namespace gemmflops {

/// All the cores that the process may use.
class CpuDevice : public Device {
 public:
  CpuDevice();

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  Peak peak(Dtype dtype) override;
  Ceilings ceilings() override;
  bool usable() override { return true; }
  /// A pause would only let the cores' clocks and the libraries' threads fall asleep.
  void rest(double /*seconds*/) override {}

  double lost_share_during(const std::function<void()>& work) override;
  void await_idle(double quiet_seconds, double most_seconds) override;

  Index free_bytes() override;
  Buffer allocate(Index bytes) override;
  void set_bytes(void* first, Index bytes, std::uint8_t value) override;
  std::vector<std::uint8_t> read_bytes(const void* first, Index bytes) override;
  void write_bytes(void* first, std::span<const std::uint8_t> bytes) override;

  bool fill(const FillJob& job) override;
  std::optional<Index> find_unsound(const void* first, const MatrixDesc& c) override;
  Tally compare(const Comparison& comparison, std::span<const Tile> tiles) override;
  std::uint64_t fingerprint(const void* first, Index bytes) override;

  std::unique_ptr<Batch> batch(const Problem& problem, const Launch& launch,
                               std::vector<Operands> operands, Replay replay) override;

 private:
  struct Rounds {
    double per_second;
    double lost_share;
  };

  DeviceInfo info_;
  /// Of each peak's loop that has run, by its name.
  std::map<std::string, Rounds> rounds_;
  std::optional<Ceilings> ceilings_;
};

}  // namespace gemmflops
