#include <fmt/format.h>

#include <iostream>

#include "core/embedded.hpp"
#include "measure/just_in_time.hpp"
#include "plugin/python/interpreter.hpp"
#include "plugin/python/request.hpp"
#include "plugin/variants.hpp"
#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

namespace fs = std::filesystem;

constexpr const char* kWayOut =
    "a Python kernel needs Python 3.10 or later, as python3 or named in GEMMFLOPS_PYTHON";

// A path need not be UTF-8, which JSON's text is.
using Bytes = std::vector<unsigned char>;

Bytes bytes_of(const std::string& path) { return {path.begin(), path.end()}; }

std::string path_of(const Json& json) {
  const auto bytes = json.get<Bytes>();
  return {bytes.begin(), bytes.end()};
}

Json globals_of(const Combination& combination) {
  Json globals = Json::object();
  for (const auto& [name, value] : combination) globals[name] = value;
  return globals;
}

/// See python/gemmflops_host/survey.py.
Json survey(const Json& question, const fs::path& folder) {
  fs::create_directory(folder / "gemmflops_host");
  for (const EmbeddedFile& file : python_host())
    write_text(folder / "gemmflops_host" / fmt::format("{}.py", file.name), file.text);
  write_text(folder / "__main__.py", "from gemmflops_host.survey import main\nmain()\n");
  write_text(folder / "question.json", json_text(question));
  const std::string python = variable("GEMMFLOPS_PYTHON", "python3");
  // What the file prints as it is imported shows when its worker imports it.
  run_tool({python, folder}, folder / "log", folder / "log", kWayOut);
  Json answer = Json::parse(text_of(folder / "answer.json"), nullptr, false);
  if (answer.is_discarded()) {
    std::cerr << text_of(folder / "log");
    throw BadInput(fmt::format("{} can't run it; {}", python, kWayOut));
  }
  if (answer.contains("refused")) throw BadInput(answer.at("refused").get<std::string>());
  return answer;
}

Json accepted(const char* text) {
  Json answer = Json::parse(text);
  if (answer.contains("declined")) throw Unsupported(answer.at("declined").get<std::string>());
  if (answer.contains("error")) throw DeviceError(answer.at("error").get<std::string>());
  return answer;
}

std::vector<Launcher> prepare(const Python& python, const Json& kernel, const Problem& problem,
                              const DeviceInfo& device) {
  if (const Refusal refusal = python_support().refusal(problem, device))
    throw Unsupported(*refusal);
  const PythonHost& host = start_python(python);
  Json request = python_request(problem);
  request.update(kernel);
  request["gpu"] = or_null(to_number<int>(device.id));
  request["threads"] = device.processors;

  static std::int64_t launchers = 0;
  const std::shared_ptr<const std::int64_t> number(new std::int64_t(++launchers),
                                                   [&host](const std::int64_t* own) {
                                                     host.release(*own);
                                                     delete own;
                                                   });
  const Json answer = accepted(host.prepare(*number, json_text(request).c_str()));
  const Launch launch = [&host, number](const Operands& operands, void* stream) {
    if (const char* failure = host.launch(*number, &operands, stream)) accepted(failure);
  };
  Launcher launcher{answer.at("variant").get<std::string>(), launch};
  if (answer.contains("caveat")) launcher.caveat = answer.at("caveat").get<std::string>();
  return {launcher};
}

}  // namespace

Variants variants_of_python(const std::string& file, const std::vector<Combination>& combinations,
                            double compile_seconds, Scratch& scratch) {
  constexpr double kLongestAlarmSeconds = 1e6;
  const Bytes path = bytes_of(fs::absolute(file));
  Json question{{"file", path}, {"seconds", std::min(compile_seconds, kLongestAlarmSeconds)}};
  for (const Combination& combination : combinations)
    question["combinations"].push_back(globals_of(combination));
  const fs::path folder = scratch.new_folder();
  const Json answer = survey(question, folder);
  const Python python{path_of(answer.at("executable")), path_of(answer.at("library")), folder};

  Digest digest;
  digest.add_file(file);
  for (const Json& module : answer.at("imports"))
    digest.add_file(path_of(module), kMostNeededBytes);
  Variants variants{answer.at("cpu").get<bool>() ? DeviceKind::kCpu : DeviceKind::kGpu, {}, {file}};
  if (variants.device == DeviceKind::kGpu)
    variants.before_opening_gpu = [python] { import_pytorch(python); };
  for (const Combination& combination : combinations) {
    Digest own = digest;
    own.add_text(suffix_of(combination));
    const Json kernel{{"file", path}, {"defines", globals_of(combination)}};
    const auto prepare_own = [python, kernel](const Problem& problem, Device& device) {
      return prepare(python, kernel, problem, device.info());
    };
    Variant& variant = variants.all.emplace_back();
    variant.combination = combination;
    variant.build.digest = own.text();
    variant.prepare = JustInTime{prepare_own, compile_seconds};
  }
  return variants;
}

}  // namespace gemmflops
