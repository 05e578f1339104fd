#include "cmd/commands.hpp"

int main(int argc, char** argv) { return gemmflops::run_cli(argc, argv, gemmflops::Toolbox{}); }
