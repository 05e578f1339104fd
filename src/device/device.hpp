#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "device/device_info.hpp"
#include "device/nvml.hpp"
#include "device/peak.hpp"
#include "device/random_fill.hpp"
#include "device/reference.hpp"

namespace gemmflops {

/// Device memory, aligned to kAlignment and freed with its last owner.
using Buffer = std::shared_ptr<std::byte>;
inline constexpr Index kAlignment = 256;

/// Starts one product. `stream` is a cudaStream_t on a GPU, and null on the CPU.
using Launch = std::function<void(const Operands&, void* stream)>;

struct Timing {
  double seconds = 0;
  /// Cycles over time, counted on the device.
  std::optional<double> clock_mhz;
};

/// A fixed sequence of launches that is timed as one.
class Batch {
 public:
  virtual ~Batch() = default;

  /// Runs the launches to their end, `times` over with no gap between. When `cold`, their inputs
  /// are first driven out of the cache.
  virtual Timing run(bool cold, int times = 1) = 0;

  /// What a reader of the time should know about how it was taken.
  [[nodiscard]] virtual std::optional<std::string> caveat() const { return std::nullopt; }
};

/// What bounds a product besides arithmetic.
struct Ceilings {
  std::optional<double> gbytes_per_s;
  /// Of a launch that does nothing.
  std::optional<double> launch_seconds;
  /// The share of the device that other work took while they were measured.
  double lost_share = 0;
};

enum class Replay : std::uint8_t {
  /// Call the launch itself, with nothing around it that would clutter a profile.
  kDirect,
  /// Record the launches once, so that the host's share stays out of the time.
  kRecorded,
};

/// What measuring needs of a CPU or a GPU. Failures throw DeviceError.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  virtual Peak peak(Dtype dtype) = 0;
  virtual Ceilings ceilings() = 0;
  /// May be called from another thread while a batch runs.
  virtual Sensors read_sensors() { return {}; }

  /// False once a fault has ended this process's use of the device.
  virtual bool usable() = 0;

  /// Called after each sample, with its length.
  virtual void rest(double seconds) = 0;

  /// Calls `work`, and gives the share of the device that went to other processes meanwhile: 0
  /// to 1.
  virtual double lost_share_during(const std::function<void()>& work) = 0;

  /// Waits for all that this process has started, on any stream or thread. Threads count as done
  /// once none has run for `quiet_seconds`, or after `most_seconds`.
  virtual void await_idle(double quiet_seconds, double most_seconds) = 0;

  virtual Index free_bytes() = 0;
  /// Throws OutOfMemory.
  virtual Buffer allocate(Index bytes) = 0;
  virtual void set_bytes(void* first, Index bytes, std::uint8_t value) = 0;
  virtual std::vector<std::uint8_t> read_bytes(const void* first, Index bytes) = 0;
  virtual void write_bytes(void* first, std::span<const std::uint8_t> bytes) = 0;

  /// Says whether any element held another value before.
  virtual bool fill(const FillJob& job) = 0;
  /// The same as a step in a batch, with no answer to wait for.
  virtual void queue_fill(const FillJob& job) { fill(job); }
  /// The lowest index whose element fails is_sound.
  virtual std::optional<Index> find_unsound(const void* first, const MatrixDesc& c) = 0;
  virtual Tally compare(const Comparison& comparison, std::span<const Tile> tiles) = 0;
  /// Changes with any one byte. `first` is aligned to kAlignment.
  virtual std::uint64_t fingerprint(const void* first, Index bytes) = 0;

  /// The time to bring the inputs from the host and C back, which overwrites the inputs. Empty for
  /// a device that works in the host's memory.
  virtual std::optional<double> time_transfers(const Problem& /*problem*/,
                                               const Operands& /*operands*/) {
    return std::nullopt;
  }

  /// The batch must not outlive the device or the memory that `operands` point to.
  virtual std::unique_ptr<Batch> batch(const Problem& problem, const Launch& launch,
                                       std::vector<Operands> operands, Replay replay) = 0;
};

/// A batch of `count` launches that need no matrices.
std::unique_ptr<Batch> bare_batch(Device& device, const std::function<void(void* stream)>& launch,
                                  int count, Replay replay);

/// The shortest of the runs that fit in `seconds`, and of at least two.
Timing fastest_run(Batch& batch, double seconds);

/// "needs 1.7 TiB (… bytes), and 79 GiB (… bytes) are free"
std::string memory_shortfall(double needed_bytes, Index free_bytes);

}  // namespace gemmflops
