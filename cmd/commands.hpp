// Each command is its flags and a function that returns the exit code. cli.cpp fills in the flags.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/request.hpp"
#include "plugin/load.hpp"
#include "results/formats.hpp"
#include "results/reading.hpp"
#include "run/console.hpp"
#include "run/toolbox.hpp"

namespace gemmflops {

struct MeasureFlags {
  Request request;
  Request::Value config, cublas;
  PluginFlags plugins;
  Request::List outputs;
};

int measure_command(const MeasureFlags& flags, const Toolbox& built_in, Console& console);

struct KernelsFlags {
  std::string device = "auto";
  bool json = false;
};

int kernels_command(const KernelsFlags& flags, const Toolbox& toolbox, Console& console);

struct DeviceFlags {
  Request::List device;
  bool measure = false;
  bool json = false;
};

int device_command(const DeviceFlags& flags, const Toolbox& toolbox, Console& console);

struct PrecisionFlags {
  /// The function, then its values.
  Request::List words;
  std::string device = "auto";
  Request::Value seed;
  bool json = false;
};

int precision_command(const PrecisionFlags& flags, const Toolbox& toolbox, Console& console);

struct SampleFlags {
  Request::Value seed;
  bool json = false;
};

int sample_command(const SampleFlags& flags, Console& console);

struct ReportFlags {
  Request::List files, outputs;
  Request::Value format;
  bool json = false;
};

int report_command(const ReportFlags& flags, Console& console);

struct CompareFlags {
  Request::List files;
  std::string tolerance = "3";
  bool strict = false;
  bool json = false;
};

int compare_command(const CompareFlags& flags, Console& console);

struct CheckFlags {
  Request::List files;
  std::string tolerance = "10";
  Request::Value min_peak_pct, expect, hosts;
  bool json = false;
};

int check_command(const CheckFlags& flags, Console& console);

// What several commands do alike. These throw BadInput.

Format chosen_format(const Request::Value& format, bool json);

/// Warns of what it can't use.
FileReading read_and_warn(const std::string& file, Console& console);

/// The whole program. Returns the exit code.
int run_cli(int argc, char** argv, const Toolbox& toolbox);

}  // namespace gemmflops
