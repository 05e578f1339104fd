// What Linux says of this machine, and of the share that containers and schedulers leave us.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "core/problem.hpp"

namespace gemmflops {

// `root` is where proc/ and sys/ are found.

/// What can be allocated without swapping or meeting the OOM killer.
Index available_memory_bytes(const std::filesystem::path& root = "/");

/// The cores' worth of time that the control groups allow, if they set a limit.
std::optional<int> cpu_quota(const std::filesystem::path& root = "/");

std::string cpu_name();

bool may_have_matrix_unit();

}  // namespace gemmflops
