#pragma once

#include <span>
#include <string>

#include "results/formats.hpp"
#include "run/job.hpp"

namespace gemmflops {

/// The cases, with their memory and a rough duration. Throws BadInput for a chart's format.
std::string describe_jobs(std::span<const Job> jobs, Format format, const Remarks& remarks);

}  // namespace gemmflops
