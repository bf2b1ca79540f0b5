#include "runtime/stack.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include "support/error.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the name is theirs.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __asan_init();

namespace tilesmith {
namespace {

/// An overflow then faults.
constexpr size_t guard_bytes = size_t{1} << 20U;

/// `swapcontext` would make system calls on each run. The frame pointer holds the old stack, so
/// debuggers and profilers see through to the caller.
[[gnu::naked, gnu::noinline]] void call_below(void* /*argument*/, void (* /*function*/)(void*),
                                              std::byte* /*top*/) {
#ifdef __x86_64__
  asm(R"(push %rbp
         .cfi_def_cfa_offset 16
         .cfi_offset %rbp, -16
         mov %rsp, %rbp
         .cfi_def_cfa_register %rbp
         mov %rdx, %rsp
         call *%rsi
         leave
         .cfi_def_cfa %rsp, 8
         ret)");
#else
  asm(R"(stp x29, x30, [sp, #-16]!
         mov x29, sp
         .cfi_def_cfa x29, 16
         .cfi_offset x29, -16
         .cfi_offset x30, -8
         mov sp, x2
         blr x1
         mov sp, x29
         ldp x29, x30, [sp], #16
         .cfi_def_cfa sp, 0
         ret)");
#endif
}

}  // namespace

Stack::Stack(size_t bytes) : bytes_(guard_bytes + (bytes / 16 * 16)) {
  void* memory = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED)
    throw MissingDependency(fmt::format("not enough memory for a stack of {} MiB", bytes >> 20U));
  memory_ = static_cast<std::byte*>(memory);
  mprotect(memory, guard_bytes, PROT_NONE);
  // A huge page would be cleared for the sake of a few frames.
  madvise(memory, bytes_, MADV_NOHUGEPAGE);
}

Stack::~Stack() {
  munmap(memory_, bytes_);
}

void Stack::enter(void (*function)(void*), void* argument) const {
  // AddressSanitizer keeps books on each thread's stack, and would take this one for a fault.
  if (__asan_init != nullptr) return function(argument);
  call_below(argument, function, memory_ + bytes_);
}

}  // namespace tilesmith
