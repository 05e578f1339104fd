#pragma once

#include <dlfcn.h>

#include <memory>

namespace gemmflops {

/// A library loaded at run time, so that the program starts without it.
class SharedLibrary {
 public:
  explicit SharedLibrary(const char* name) : handle_(dlopen(name, RTLD_NOW | RTLD_LOCAL)) {}

  /// Calls a C function that returns 0 for success. False also if it is missing.
  template <class... Arguments>
  bool succeeds(const char* function, Arguments... arguments) const {
    void* address = handle_ ? dlsym(handle_.get(), function) : nullptr;
    return address != nullptr &&
           reinterpret_cast<int (*)(Arguments...)>(address)(arguments...) == 0;
  }

 private:
  struct Close {
    void operator()(void* handle) const { dlclose(handle); }
  };
  std::unique_ptr<void, Close> handle_;
};

}  // namespace gemmflops
