#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "device/device.hpp"
#include "measure/rotation.hpp"

namespace gemmflops {

/// The matrices of one case, in the device's memory. All the case's kernels share them.
class Workload {
 public:
  /// Throws OutOfMemory.
  Workload(Device& device, const Case& job);
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] const Problem& problem() const { return problem_; }
  /// The host's copy of the expert offsets.
  [[nodiscard]] std::span<const std::int32_t> offsets() const { return offsets_; }
  [[nodiscard]] int most_launches() const { return rotation_.most_launches; }

  /// The operands of each launch of a batch.
  [[nodiscard]] std::vector<Operands> operands(int launches) const;

  /// Of the launches whose C no later one overwrites. The first has the first launch's C.
  [[nodiscard]] std::vector<Operands> lasting_operands(int launches) const;

  /// What the inputs were last filled with.
  [[nodiscard]] Fill fill() const { return fills_.at(0).second.fill; }

  /// Fills a batch's inputs. The values follow from the case's seed, `fill` and `generation` alone.
  void fill_inputs(Fill fill, std::uint64_t generation, int launches);

  /// Fills the further copies that a longer batch reads, as the others were filled.
  void extend_inputs(int launches);

  /// Undoes any change to the inputs since they were filled, and says whether there was one.
  bool restore_inputs();

  /// Queues new values for one input of one launch, counting round the inputs. To restore_inputs,
  /// that is a change.
  void change_input(std::size_t input, int launch, std::uint64_t key);

  /// Fills every C with poison, and renews its guard bands and the marks in its gaps.
  void poison_outputs(int launches);

  /// Queues a write to one element of C, of a value that looks like any other.
  void spoil(void* c, const Element& element);
  [[nodiscard]] bool is_spoiled(void* c, const Element& element) const;

  [[nodiscard]] std::uint64_t fingerprint_output(const void* c) const {
    return device_.fingerprint(c, c_.bytes);
  }
  /// Of what the first and the last launch of a batch wrote.
  [[nodiscard]] std::uint64_t fingerprint_outputs(int launches) const;

  /// How far outside this C the nearest changed guard byte lies: negative before its start,
  /// positive after its end.
  [[nodiscard]] std::optional<Index> find_stray_write(const void* c) const;

 private:
  struct Copies {
    Buffer memory;
    MatrixDesc matrix{};
    Index bytes = 0;
    Index stride = 0;
    int count = 1;

    [[nodiscard]] std::byte* of_launch(int launch) const {
      return memory.get() + stride * (launch % count);
    }
    [[nodiscard]] FillJob fill_job(int copies) const;
  };

  [[nodiscard]] Copies allocate_input(const MatrixDesc& matrix, double read_bytes) const;

  bool restore_offsets();
  [[nodiscard]] std::byte* address_of(void* c, const Element& element) const;

  Device& device_;
  Problem problem_;
  std::uint32_t seed_;
  std::vector<std::int32_t> offsets_;
  Rotation rotation_;
  Copies a_, b_, c0_, bias_, a_scales_, b_scales_, offset_copies_, c_;
  /// How each input was last filled, and the longest batch that finds its copies so.
  std::vector<std::pair<const Copies*, FillJob>> fills_;
  int filled_launches_ = 0;
};

}  // namespace gemmflops
