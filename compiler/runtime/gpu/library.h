// A shared library that is looked for at run time, so that Tilesmith starts without it.
#pragma once

#include <initializer_list>
#include <string>

namespace tilesmith {

/// It is never unloaded: drivers leave threads and exit handlers behind.
class Library {
 public:
  /// The file that the environment variable `override` names, or else the first of `names` that
  /// loads. Throws MissingDependency, whose message ends with `advice`.
  Library(const char* override, std::initializer_list<const char*> names,
          const std::string& advice);

  /// Throws MissingDependency.
  template <class Function>
  Function* get(const char* symbol) const {
    return reinterpret_cast<Function*>(find(symbol));
  }

 private:
  void* find(const char* symbol) const;

  void* handle_ = nullptr;
  std::string name_;
};

}  // namespace tilesmith
