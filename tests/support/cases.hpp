#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "measure/measure.hpp"
#include "run/toolbox.hpp"

namespace gemmflops::test {

/// One checked launch of each kernel.
Method once(std::vector<std::string> kernels);

/// The whole method, with few samples and a given peak so that it is quick.
Method timed(std::vector<std::string> kernels);

Case case_of(const Problem& problem, Method method, Fill fill = Fill::kNormal);

/// The built-in kernels and the planted ones.
const std::vector<Kernel>& all_kernels();

std::vector<Row> measure(Device& device, const Case& job,
                         const std::vector<Kernel>& kernels = all_kernels());

/// The row as JSON, for a failure's message.
std::string show(const Row& row);

::testing::AssertionResult contains(const Text& text, const std::string& part);

/// Has the status, a reason with `part` in it, and no time or speed.
::testing::AssertionResult failed_as(const Row& row, const char* status, const std::string& part);

/// Null where no NVIDIA driver is installed. A GPU that is there but won't open throws.
Device* open_once(DeviceKind kind);

class OnGpu : public ::testing::Test {
 protected:
  void SetUp() override {
    if (open_once(DeviceKind::kGpu) == nullptr) GTEST_SKIP() << "needs a GPU";
  }
  static Device& gpu() { return *open_once(DeviceKind::kGpu); }
};

/// A test that runs on the CPU and on the GPU, and is skipped on the second if there is none.
class OnEachDevice : public ::testing::TestWithParam<DeviceKind> {
 protected:
  void SetUp() override {
    if (open_once(GetParam()) == nullptr) GTEST_SKIP() << "needs a GPU";
  }
  static Device& device() { return *open_once(GetParam()); }
  static bool on_gpu() { return GetParam() == DeviceKind::kGpu; }
};

#define GEMMFLOPS_ON_EACH_DEVICE(Suite)                               \
  INSTANTIATE_TEST_SUITE_P(                                           \
      , Suite, ::testing::Values(DeviceKind::kCpu, DeviceKind::kGpu), \
      [](const auto& entry) { return entry.param == DeviceKind::kGpu ? "gpu" : "cpu"; })

}  // namespace gemmflops::test
