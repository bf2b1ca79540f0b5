#include "runtime/guest.h"

#include <pthread.h>

#include <string>

#include "support/error.h"

namespace tilesmith {
namespace {

std::atomic<uint32_t> generation = 1;
[[maybe_unused]] const int counts_forks = pthread_atfork(nullptr, nullptr, [] { ++generation; });

// <cfenv> saves the whole x87 state, which would cost more than a small kernel does.
#ifdef __x86_64__
/// MXCSR in the low half, and the x87's control word in the high one.
constexpr uint64_t default_mode = 0x037F'0000'1F80;
constexpr uint64_t exception_flags = 0x3F;

uint64_t float_mode() {
  uint16_t x87 = 0;
  asm volatile("fnstcw %0" : "=m"(x87));
  return (uint64_t{x87} << 32U) | __builtin_ia32_stmxcsr();
}

void set_float_mode(uint64_t mode) {
  const auto x87 = static_cast<uint16_t>(mode >> 32U);
  asm volatile("fldcw %0" : : "m"(x87) : "memory");
  __builtin_ia32_ldmxcsr(static_cast<uint32_t>(mode));
}
#else
constexpr uint64_t default_mode = 0;
constexpr uint64_t exception_flags = 0;

uint64_t float_mode() {
  return __builtin_arm_rsr64("fpcr");
}

void set_float_mode(uint64_t mode) {
  __builtin_arm_wsr64("fpcr", mode);
}
#endif

}  // namespace

uint32_t process_generation() {
  return generation.load(std::memory_order_relaxed);
}

DefaultFloatMode::DefaultFloatMode() : saved_(float_mode()) {
  if ((saved_ & ~exception_flags) != default_mode) set_float_mode(default_mode);
}

DefaultFloatMode::~DefaultFloatMode() {
  if (float_mode() != saved_) set_float_mode(saved_);
}

BlockedSignals::BlockedSignals() {
  sigset_t blocked;
  sigfillset(&blocked);
  // A fault is the thread's own, and the host's handler should hear of it.
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS})
    sigdelset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, &saved_);
}

BlockedSignals::~BlockedSignals() {
  pthread_sigmask(SIG_SETMASK, &saved_, nullptr);
}

Turn::Turn(std::atomic<uint32_t>& holder, const char* what) : holder_(holder) {
  if (holder.exchange(process_generation(), std::memory_order_acquire) == process_generation())
    throw InputError(std::string(what) + " is in use: each thread needs one of its own");
}

bool may_use_gpu() {
  static std::atomic<uint32_t> owner = 0;
  uint32_t first = 0;
  return owner.compare_exchange_strong(first, process_generation()) ||
         first == process_generation();
}

void require_gpu_usable() {
  if (may_use_gpu()) return;
  throw MissingDependency(
      "the GPU's driver was in use before this process was forked, and does not survive that. "
      "Fork first, or start the process afresh");
}

}  // namespace tilesmith
