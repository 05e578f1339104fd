#include <unistd.h>

#include <csignal>
#include <cstring>
#include <iostream>
#include <utility>

#include "tests/support/planted.hpp"
#include "util/errors.hpp"

namespace gemmflops::test {

void planted_on_cpu(Bug bug, const Problem& problem, const Operands& operands) {
  const Planted planted{bug, problem, operands};
  visit_dtype(problem.dtype, [&]<class A, class B>(A, B) {
    for (Index number = 0; number < problem.c_elements(); ++number) planted.element<A, B>(number);
  });
}

void add_planted_cpu_kernels(std::vector<Kernel>& kernels) {
  const auto add = [&](const char* name, const auto& launch) {
    kernels.push_back(kernel_of(name, DeviceKind::kCpu, launch));
  };
  for (std::size_t bug = 0; bug < kBugNames.size(); ++bug) {
    add(kBugNames.at(bug), [bug](const Problem& problem, const Operands& operands, void*) {
      planted_on_cpu(static_cast<Bug>(bug), problem, operands);
    });
  }
  add("first-only",
      [done = false](const Problem& problem, const Operands& operands, void*) mutable {
        if (!std::exchange(done, true)) planted_on_cpu(Bug::kNone, problem, operands);
      });
  add("remembers", [memory = std::vector<char>()](const Problem& problem, const Operands& operands,
                                                  void*) mutable {
    if (memory.empty()) {
      planted_on_cpu(Bug::kNone, problem, operands);
      const auto* c = static_cast<const char*>(operands.c);
      memory.assign(c, c + static_cast<Index>(problem.c().bytes()));
    }
    std::memcpy(operands.c, memory.data(), memory.size());
  });
  add("launch-error",
      [](const Problem&, const Operands&, void*) { throw DeviceError("invalid argument"); });
  add("crashes", [](const Problem&, const Operands&, void*) { std::ignore = raise(SIGSEGV); });
  add("hangs", [](const Problem&, const Operands&, void*) { pause(); });
  // Right, except at one size, so that a sweep can be stopped at a known place.
  add("hangs-at-13", [](const Problem& problem, const Operands& operands, void*) {
    if (problem.n == 13) pause();
    planted_on_cpu(Bug::kNone, problem, operands);
  });
  add("chatty", [](const Problem& problem, const Operands& operands, void*) {
    std::cout << "a library's log line\n" << std::flush;
    planted_on_cpu(Bug::kNone, problem, operands);
  });
}

}  // namespace gemmflops::test
