#pragma once

#include <string>

#include <dlfcn.h>

#include "machine.hpp"

namespace icsim::probe {

/// A SharedLibrary is loaded at run time, since it need not be installed. It stays loaded until the process
/// ends.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& name)
      : name_(name), handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr)
      throw Unavailable(name + " does not load; if it is installed, add its folder to LD_LIBRARY_PATH");
  }

  /// Calls a C function that returns a status. The arguments must have exactly its parameters' types.
  template <class... Arguments>
  int call(const char* function, Arguments... arguments) const {
    return find<int(Arguments...)>(function)(arguments...);
  }

  template <class Function>
  Function* find(const char* function) const {
    void* address = dlsym(handle_, function);
    if (address == nullptr) throw Unavailable(name_ + " has no " + function);
    return reinterpret_cast<Function*>(address);
  }

 private:
  std::string name_;
  void* handle_;
};

}  // namespace icsim::probe
