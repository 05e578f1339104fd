#include "plugin/python/interpreter.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "util/errors.hpp"

namespace gemmflops {
namespace {

static_assert(sizeof(Operands) == 8 * sizeof(void*), "serve.py names each pointer");

/// All its functions here are of Python's stable ABI, but for PyRun_SimpleString.
class Interpreter {
 public:
  // Global, as extension modules expect the process to have Python's functions.
  explicit Interpreter(const Python& python)
      : library_(dlopen(python.library.c_str(), RTLD_NOW | RTLD_GLOBAL)) {
    if (library_ == nullptr) throw DeviceError(dlerror());
    // The python program would choose this itself under the C locale.
    if (auto* utf8 = static_cast<int*>(dlsym(library_, "Py_UTF8Mode"))) *utf8 = 1;
    call<void>("Py_SetProgramName", call<wchar_t*>("Py_DecodeLocale", python.executable.c_str(),
                                                   static_cast<std::size_t*>(nullptr)));
    call<void>("Py_InitializeEx", 0);  // Without signal handlers.
    // Between launches, a kernel's own threads may run.
    call<void*>("PyEval_SaveThread");
    const std::vector<unsigned char> folder(python.host_folder.begin(), python.host_folder.end());
    run(
        fmt::format("import os, sys\n"
                    "sys.path.append(os.fsdecode(bytes([{}])))\n"
                    "from gemmflops_host.serve import connect\n"
                    "connect({})\n",
                    fmt::join(folder, ","), fmt::ptr(&host_)));
    if (host_.launch == nullptr)
      throw DeviceError(python.executable + " won't start in this process; its words are above");
  }

  void run(const std::string& code) const {
    const int lock = call<int>("PyGILState_Ensure");
    call<int>("PyRun_SimpleString", code.c_str());
    call<void>("PyGILState_Release", lock);
  }

  [[nodiscard]] const PythonHost& host() const { return host_; }

 private:
  template <class Result, class... Arguments>
  Result call(const char* function, Arguments... arguments) const {
    void* address = dlsym(library_, function);
    if (address == nullptr) throw DeviceError(dlerror());
    return reinterpret_cast<Result (*)(Arguments...)>(address)(arguments...);
  }

  void* library_;
  PythonHost host_{};
};

const Interpreter& interpreter(const Python& python) {
  static const Interpreter kInterpreter(python);
  return kInterpreter;
}

}  // namespace

const PythonHost& start_python(const Python& python) { return interpreter(python).host(); }

void import_pytorch(const Python& python) {
  try {
    interpreter(python).run("import contextlib\nwith contextlib.suppress(Exception): import torch");
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace gemmflops
