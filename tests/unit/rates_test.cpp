#include "probe/rates.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <utility>

#include "device/cpu/cpu_device.hpp"

namespace gemmflops::test {
namespace {

using SecondsOfRounds = std::function<double(int rounds)>;

/// Its runs take as long as the loop last said.
class ScriptedClock : public CpuDevice {
 public:
  double seconds = 0;

  std::unique_ptr<Batch> batch(const Problem& /*problem*/, const Launch& launch,
                               std::vector<Operands> /*operands*/, Replay /*replay*/) override {
    return std::make_unique<Runs>(launch, seconds);
  }

 private:
  class Runs : public Batch {
   public:
    Runs(Launch launch, const double& seconds) : launch_(std::move(launch)), seconds_(seconds) {}

    Timing run(bool /*cold*/, int /*times*/) override {
      launch_({}, nullptr);
      return {seconds_, std::nullopt};
    }

   private:
    Launch launch_;
    const double& seconds_;
  };
};

int rounds_for_10_ms(const SecondsOfRounds& seconds_of, bool moves_bytes = false) {
  ScriptedClock clock;
  Loop loop;
  loop.moves_bytes = moves_bytes;
  loop.launch = [&](int rounds, void*) { clock.seconds = seconds_of(rounds); };
  return rounds_for(clock, loop, 0.01);
}

constexpr double kRoundSeconds = 1e-8;
constexpr double kStallSeconds = 0.005;

TEST(LoopLength, FillsTheTimeAskedFor) {
  EXPECT_NEAR(rounds_for_10_ms([](int rounds) { return rounds * kRoundSeconds; }), 1e6, 1);
}

TEST(LoopLength, IgnoresAStallAtAnyStep) {
  for (int stalled = 1; stalled < 1 << 20; stalled *= 8) {
    const int found = rounds_for_10_ms([&](int rounds) {
      return rounds * kRoundSeconds + (rounds == stalled ? kStallSeconds : 0);
    });
    EXPECT_NEAR(found, 1e6, 0.15e6) << stalled;
  }
}

TEST(LoopLength, OutgrowsAStallInEveryRun) {
  EXPECT_NEAR(rounds_for_10_ms([](int rounds) { return rounds * kRoundSeconds + kStallSeconds; }),
              1e6, 0.15e6);
}

TEST(LoopLength, IgnoresAStallInAShortCopy) {
  const auto copies = [](int rounds) { return rounds * 1e-4 + (rounds == 1 ? kStallSeconds : 0); };
  EXPECT_NEAR(rounds_for_10_ms(copies, true), 100, 1);
}

TEST(LoopLength, ALongCopyIsTimedOnce) {
  const auto copies = [](int rounds) {
    EXPECT_EQ(rounds, 1);
    return rounds * 0.025;
  };
  EXPECT_EQ(rounds_for_10_ms(copies, true), 1);
}

}  // namespace
}  // namespace gemmflops::test
