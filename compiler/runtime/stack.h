// Running on a stack of our own, since a caller's may be as small as 128 KiB.
#pragma once

#include <cstddef>
#include <exception>

namespace tilesmith {

/// Only the pages that are touched take memory. One call at a time runs on it.
class Stack {
 public:
  /// Throws MissingDependency if there are no addresses for it.
  explicit Stack(size_t bytes);
  ~Stack();
  Stack(const Stack&) = delete;
  Stack& operator=(const Stack&) = delete;

  /// On the calling thread. What `work` throws is thrown from here.
  template <class Work>
  void call(const Work& work) const {
    std::exception_ptr failure;
    auto caught = [&]() noexcept {
      try {
        work();
      } catch (...) {
        failure = std::current_exception();
      }
    };
    enter([](void* closure) { (*static_cast<decltype(caught)*>(closure))(); }, &caught);
    if (failure) std::rethrow_exception(failure);
  }

 private:
  void enter(void (*function)(void*), void* argument) const;

  std::byte* memory_;
  size_t bytes_;
};

}  // namespace tilesmith
