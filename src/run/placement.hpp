// Which devices a run takes, and which kernels go to each.
#pragma once

#include <string>
#include <vector>

#include "run/rank.hpp"
#include "run/toolbox.hpp"

namespace gemmflops {

/// Reads one name of `--device`, other than `all`, without starting CUDA. Throws BadInput.
DeviceChoice choose_device(std::string_view flag);

/// Found out in a child, so that this process can still fork workers. 0 if it won't answer.
int gpu_capability(const DeviceChoice& gpu, const Toolbox& toolbox);

/// Its SMs; 0 if it won't say.
int gpu_processors(const DeviceChoice& gpu, const Toolbox& toolbox);

/// Reads `--device`. Throws BadInput.
std::vector<DeviceChoice> choose_devices(const std::vector<std::string>& entries,
                                         const Toolbox& toolbox);

/// A GPU that no other rank of this host takes. Throws BadInput if there are too few.
DeviceChoice gpu_of_rank(const Rank& rank, const Toolbox& toolbox);

/// Gives `vendor` its real name. Where the CPU and GPUs take part together, each leaves the other's
/// kernels out.
std::vector<Job> make_jobs(const std::vector<DeviceChoice>& devices, const std::vector<Case>& cases,
                           const Toolbox& toolbox);

/// Turns bf16 into fp16 for each GPU whose tensor cores have only that, and gives a notice for it.
std::vector<std::string> fall_back_to_fp16(std::vector<Job>& jobs, const Toolbox& toolbox);

}  // namespace gemmflops
