// In the preset `asan`, for every program that may load PoCL.

// Its LLVM gives threads signal stacks of its own, which the sanitizer would then try to unmap.
// And the search for leaks would crash in thread-local storage that is no longer mapped.
const char* __asan_default_options(void) {
  return "use_sigaltstack=0:intercept_tls_get_addr=0";
}

// It never frees its compiler's state. The pattern for that LLVM is not one for ours.
const char* __lsan_default_suppressions(void) {
  return "leak:libpocl.so\nleak:libLLVM-15.so\n";
}

const char* __lsan_default_options(void) {
  return "print_suppressions=0";
}
