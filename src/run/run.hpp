#pragma once

#include <span>
#include <string>
#include <vector>

#include "results/formats.hpp"
#include "results/result_file.hpp"
#include "run/console.hpp"
#include "run/toolbox.hpp"

namespace gemmflops {

struct Destinations {
  Format standard_output = Format::kText;
  std::vector<std::string> files;
  Earlier earlier;
  Remarks remarks;
};

/// Measures the jobs, delivers their rows after the `resumed` ones, and returns the exit code.
int run_jobs(const Toolbox& toolbox, std::span<const Job> jobs, std::span<const Row> resumed,
             const Destinations& destinations, Console& console);

/// The dry run: the cases, with their memory and a rough duration. Throws BadInput for a chart's
/// format.
std::string describe_jobs(std::span<const Job> jobs, Format format, const Remarks& remarks);

}  // namespace gemmflops
