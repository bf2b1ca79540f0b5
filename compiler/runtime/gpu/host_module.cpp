#include "runtime/gpu/host_module.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <vector>

#include "support/files/scratch_folder.h"
#include "support/process/run_program.h"

namespace tilesmith {
namespace {

/// What generated code uses of CUDA. It includes nothing, which keeps compiling short.
constexpr std::string_view header = R"(
struct Index { unsigned x, y, z; };
struct Host {
  Index block, thread;
  void (*wait)(Host*);
  unsigned long long (*exchange)(Host*, unsigned long long, int);
};
static Host* host;
#define blockIdx host->block
#define threadIdx host->thread
#define __global__
#define __device__
#define __launch_bounds__(threads)
#define __shared__ thread_local
#define __align__(bytes) __attribute__((aligned(bytes)))
extern "C" { __shared__ __align__(16) unsigned char shared[256 * 1024]; }
static void __syncthreads() { host->wait(host); }
template <class T> T __shfl_xor_sync(unsigned, T value, int bits) {
  unsigned long long carried = 0;
  __builtin_memcpy(&carried, &value, sizeof value);
  carried = host->exchange(host, carried, bits);
  __builtin_memcpy(&value, &carried, sizeof value);
  return value;
}
#define __uint_as_float(x) __builtin_bit_cast(float, (unsigned)(x))
#define __float_as_uint(x) __builtin_bit_cast(unsigned, (float)(x))
static inline float from_f16(unsigned short h) { return __builtin_bit_cast(_Float16, h); }
static inline unsigned short to_f16(float x) { return __builtin_bit_cast(unsigned short, (_Float16)x); }
#define MATH(name) extern "C" { double name(double) noexcept; float name##f(float) noexcept; }
MATH(fabs) MATH(floor) MATH(ceil) MATH(sqrt) MATH(exp) MATH(log) MATH(tanh) MATH(erf)
MATH(rint) MATH(expm1) MATH(log1p) MATH(sin) MATH(cos) MATH(atan)
#define MATH2(name) extern "C" { double name(double, double) noexcept; float name##f(float, float) noexcept; }
MATH2(pow) MATH2(fmod)
#define fma __builtin_fma
#define fmaf __builtin_fmaf
#define ARITHMETIC(name, sign) static inline float __f##name##_rn(float x, float y) { return x sign y; } \
                               static inline double __d##name##_rn(double x, double y) { return x sign y; }
ARITHMETIC(add, +) ARITHMETIC(sub, -) ARITHMETIC(mul, *)
#define VECTORS(name, T) struct __align__(2 * sizeof(T)) name##2 { T x, y; }; \
                         struct __align__(4 * sizeof(T)) name##4 { T x, y, z, w; };
VECTORS(char, signed char) VECTORS(uchar, unsigned char) VECTORS(short, short) VECTORS(ushort, unsigned short)
VECTORS(int, int) VECTORS(uint, unsigned) VECTORS(longlong, long long) VECTORS(ulonglong, unsigned long long)
VECTORS(float, float) VECTORS(double, double)
template <class... Rest> struct Call {
  template <class F, class... Given> static void with(F f, void**, Given... given) { f(given...); }
};
template <class First, class... Rest> struct Call<First, Rest...> {
  template <class F, class... Given> static void with(F f, void** places, Given... given) {
    Call<Rest...>::with(f, places + 1, given..., *(First*)*places);
  }
};
template <class... Parameters> void call(void (*f)(Parameters...), void** places) {
  Call<Parameters...>::with(f, places);
}
#define ENTRY(name) extern "C" void name##_entry(Host* given, void** places) { host = given; call(name, places); }
)";

/// The header's `Host`.
struct Host {
  std::array<unsigned, 3> block;
  std::array<unsigned, 3> thread;
  void (*wait)(Host*);
  uint64_t (*exchange)(Host*, uint64_t, int);
};
using Entry = void (*)(Host*, void**);

/// Runs the threads of a block in rounds: each goes on until it has to wait for the others.
class Scheduler : Host {
 public:
  Scheduler(Entry entry, const LaunchShape& shape, void** arguments)
      : Host{.wait = [](Host* self) { static_cast<Scheduler*>(self)->pause(); },
             .exchange = [](Host* self, uint64_t value,
                            int bits) { return static_cast<Scheduler*>(self)->swap(value, bits); }},
        entry_(entry),
        shape_(shape),
        arguments_(arguments),
        fibers_(size_t{shape.threads[0]} * shape.threads[1] * shape.threads[2]),
        offered_(fibers_.size()) {}

  /// Returns whether all threads reached every barrier.
  bool run_block(const std::array<unsigned, 3>& index) {
    block = index;
    start(0);
    if (!fibers_[0]) {
      // One thread met no barrier, so none may, and none needs a stack of its own.
      for (size_t i = 1; i < fibers_.size(); ++i) {
        enter(i);
        entry_(this, arguments_);
      }
      return !diverged_;
    }
    for (size_t i = 1; i < fibers_.size(); ++i) start(i);
    for (bool backwards = true;; backwards = !backwards) {
      const auto waiting = static_cast<size_t>(
          std::ranges::count_if(fibers_, [](const Fiber& f) { return bool{f}; }));
      if (waiting == 0) return !diverged_;
      diverged_ = diverged_ || waiting < fibers_.size();
      for (size_t i = 0; i < fibers_.size(); ++i) resume(backwards ? fibers_.size() - 1 - i : i);
    }
  }

 private:
  using Fiber = boost::context::fiber;

  void enter(size_t i) {
    current_ = i;
    const auto& extents = shape_.threads;
    const auto linear = static_cast<unsigned>(i);
    thread = {linear % extents[0], linear / extents[0] % extents[1],
              linear / extents[0] / extents[1]};
  }

  void start(size_t i) {
    fibers_[i] = Fiber(std::allocator_arg, stacks_, [this](Fiber&& caller) {
      caller_ = std::move(caller);
      entry_(this, arguments_);
      return std::move(caller_);
    });
    resume(i);
  }

  void resume(size_t i) {
    enter(i);
    if (fibers_[i]) fibers_[i] = std::move(fibers_[i]).resume();
  }

  void pause() {
    if (caller_) {
      caller_ = std::move(caller_).resume();
    } else {
      diverged_ = true;
    }
  }

  uint64_t swap(uint64_t value, int bits) {
    offered_[current_] = value;
    pause();
    const size_t partner = current_ ^ static_cast<size_t>(bits);
    diverged_ = diverged_ || partner >= offered_.size();
    const uint64_t taken = offered_[partner < offered_.size() ? partner : current_];
    pause();
    return taken;
  }

  Entry entry_;
  const LaunchShape& shape_;
  void** arguments_;
  boost::context::pooled_fixedsize_stack stacks_{size_t{256} * 1024};
  std::vector<Fiber> fibers_;
  Fiber caller_;
  std::vector<uint64_t> offered_;
  size_t current_ = 0;
  bool diverged_ = false;
};

/// A way in for each `__global__` function, since only the compiler knows their parameters.
std::string entries_of(std::string_view source) {
  constexpr std::string_view mark = "__launch_bounds__(";
  std::string entries;
  for (size_t at = source.find(mark); at != std::string_view::npos; at = source.find(mark, at)) {
    at = source.find(") ", at) + 2;
    entries += fmt::format("ENTRY({})\n", source.substr(at, source.find('(', at) - at));
  }
  return entries;
}

Finished compile(std::vector<std::string> command, HostBuild build) {
  if (build == HostBuild::Fast) {
    command.insert(command.end(), {"-O2", "-march=native"});
  } else {
    command.insert(command.end(), {"-fsanitize=undefined", "-fno-sanitize=vptr",
                                   "-fsanitize-undefined-trap-on-error"});
  }
  const char* chosen = std::getenv("TILESMITH_HOST_COMPILER");
  for (const char* compiler :
       chosen != nullptr ? std::vector{chosen} : std::vector{"clang++-22", "clang++", "c++"}) {
    command.front() = compiler;
    if (const auto finished = run_program(command)) return *finished;
  }
  throw MissingDependency(
      "CUDA code runs on the host through a C++ compiler, and there is none. Install clang or g++");
}

}  // namespace

HostModule::HostModule(const std::string& source, HostBuild build) {
  const ScratchFolder folder;
  folder.write("kernels.cpp", fmt::format("{}#line 1\n{}{}", header, source, entries_of(source)));
  const Finished compiled = compile(
      {"", folder / "kernels.cpp", "-o", folder / "kernels.so", "-std=c++17", "-shared", "-fPIC",
       "-w", "-fno-exceptions", "-fno-strict-aliasing", "-ffp-contract=off", "-Wl,-Bsymbolic"},
      build);
  if (!compiled.succeeded)
    internal_error("the host's compiler rejects the generated code:\n" + compiled.output);
  void* handle = dlopen((folder / "kernels.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr)
    throw MissingDependency(
        fmt::format("{}. Set TMPDIR to a folder that allows programs", dlerror()));
  library_ = {handle, dlclose};
}

void HostModule::launch(const std::string& function, const LaunchShape& shape,
                        void** arguments) const {
  const auto entry = reinterpret_cast<Entry>(dlsym(library_.get(), (function + "_entry").c_str()));
  invariant(entry != nullptr, "the module has no function " + function);
  Scheduler scheduler(entry, shape, arguments);
  for (unsigned z = 0; z < shape.blocks[2]; ++z) {
    for (unsigned y = 0; y < shape.blocks[1]; ++y) {
      for (unsigned x = 0; x < shape.blocks[0]; ++x) {
        if (!scheduler.run_block({x, y, z}))
          internal_error(fmt::format(
              "in {}, only some threads of a block reach a barrier or a shuffle", function));
      }
    }
  }
}

}  // namespace tilesmith
