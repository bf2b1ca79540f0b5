// Kernels run inside other people's programs, which fork, wait for signals and set floating-point
// modes. These keep each side from the other.
#pragma once

#include <atomic>
#include <csignal>
#include <cstdint>

namespace tilesmith {

/// It differs in the child of a `fork`, where no other thread of the parent lives on. Never 0.
uint32_t process_generation();

/// While it lives, this thread rounds to nearest, keeps subnormals and traps nothing.
class DefaultFloatMode {
 public:
  DefaultFloatMode();
  ~DefaultFloatMode();
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
  uint64_t saved_;
};

/// Threads that are started while it lives never take a signal that is meant for the process.
class BlockedSignals {
 public:
  BlockedSignals();
  ~BlockedSignals();
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;

 private:
  sigset_t saved_ = {};
};

/// The use of something that serves one caller at a time. A turn that a `fork` cut short is over.
class Turn {
 public:
  /// `holder` starts as 0. Throws InputError, which says that `what` is in use.
  Turn(std::atomic<uint32_t>& holder, const char* what);
  ~Turn() { holder_.store(0, std::memory_order_release); }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

 private:
  std::atomic<uint32_t>& holder_;
};

/// A driver's compiler expects as much as a main thread has.
inline constexpr size_t drivers_stack_bytes = size_t{8} << 20U;

/// A GPU's driver does not survive a `fork`: a child that calls it, even to free memory, may hang.
/// So it belongs to the first process that asks.
bool may_use_gpu();
/// Throws MissingDependency unless it may.
void require_gpu_usable();

}  // namespace tilesmith
