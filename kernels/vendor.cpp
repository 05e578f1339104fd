#include "kernels/vendor.hpp"

#include <algorithm>
#include <utility>

#include "kernels/registry.hpp"
#include "util/text.hpp"

namespace gemmflops {

Method with_real_names(Method method, const Problem& problem, DeviceKind device,
                       std::span<const Kernel> kernels) {
  const auto real_names = [&](const std::string& name) -> std::vector<std::string> {
    if (std::ranges::count(kVendorNames, name) == 0) return {name};
    if (device == DeviceKind::kGpu) return {name == kVendor ? kCublasKernel : "cublas-best"};
    std::vector<std::string> libraries = cpu_libraries();
    std::erase_if(libraries, [&](const std::string& library) {
      return find_kernel(kernels, library, device)->support.refusal(problem, {}).has_value();
    });
    // Its row then says why there is none.
    if (libraries.empty()) return {cpu_libraries().back()};
    if (name == kVendor) libraries.resize(1);
    return libraries;
  };
  for (const std::string& name : std::exchange(method.kernels, {})) {
    for (const std::string& real_name : real_names(name)) add_once(method.kernels, real_name);
  }
  // Between several libraries, the default baseline is the fastest.
  const std::vector<std::string> baselines = real_names(method.baseline);
  method.baseline = baselines.size() == 1 ? baselines[0] : "";
  return method;
}

}  // namespace gemmflops
