#pragma once

#include "run/toolbox.hpp"

namespace gemmflops {

/// The whole program. Returns the exit code.
int run_cli(int argc, char** argv, const Toolbox& toolbox);

}  // namespace gemmflops
