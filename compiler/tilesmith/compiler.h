// Tilesmith's compiler, for C++17 and later. Link with the CMake target Tilesmith::compiler.
//
// Workloads and steps are written as in a `.tile` file. Threads may share them, and schedules
// too. A Kernel runs for one thread at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace tilesmith::api {

/// Every failure but a lack of memory for the compiler itself, which is `std::bad_alloc`.
class Error : public std::runtime_error {
 public:
  enum class Kind : uint8_t {
    BadInput,
    Refused,  ///< A step could change the workload's values.
    Missing,  ///< This machine lacks something.
    Internal,
  };

  Error(Kind kind, const std::string& message, std::string check = {});
  ~Error() override;

  Kind kind() const { return kind_; }
  /// For a refusal, the legality check, as in `parallel.reduction`.
  const std::string& check() const { return check_; }

 private:
  Kind kind_;
  std::string check_;
};

/// What to compute.
class Workload {
 public:
  /// Declarations of tensors, with no `schedule`. Messages call the text `name`.
  explicit Workload(const std::string& text, const std::string& name = "workload");

  /// With the values of one const, which are copied. Each needs some, from here or from the text.
  Workload with_const(const std::string& name, const void* data, size_t bytes) const;
  /// As `--precision` makes it: `f32`, which changes nothing, or `bf16`.
  Workload with_precision(const std::string& precision) const;

 private:
  friend class Schedule;
  struct State;
  explicit Workload(std::shared_ptr<const State> state);
  std::shared_ptr<const State> state_;
};

/// How to compute it. A value: no step changes the schedule that it is applied to.
class Schedule {
 public:
  /// Plain loop nests. `target` is as for `--target`, and without one the workload's.
  explicit Schedule(const Workload& workload, const std::string& target = {});
  /// The default schedule, for this machine if the target is the CPU.
  static Schedule by_default(const Workload& workload, const std::string& target = {});

  /// With these steps more, one a line. They may use the names that earlier steps defined.
  Schedule then(const std::string& steps) const;

  /// The loop program, for people to read.
  std::string loops() const;
  /// A `.tile` file, for `tilesmith check`.
  std::string tile() const;
  /// As `tilesmith compile` does: a shared library that needs nothing of Tilesmith, and its header.
  void export_library(const std::string& path) const;

 private:
  friend class Kernel;
  struct State;
  explicit Schedule(std::shared_ptr<const State> state);
  std::shared_ptr<const State> state_;
};

/// A tensor's elements, dense and row-major, in memory that this does not own.
struct View {
  View(const void* start, size_t size_in_bytes) : data(start), bytes(size_in_bytes) {}
  template <class T>
  View(const std::vector<T>& values) : View(values.data(), values.size() * sizeof(T)) {}

  const void* data;
  size_t bytes;
};

/// Code for the schedule's target, with its threads or its device.
class Kernel {
 public:
  /// Without `threads`, one for each CPU that the process may use.
  explicit Kernel(const Schedule& schedule, int threads = 0);

  /// Takes every input by name, and gives every output. Those last until the next run.
  std::map<std::string, View> run(const std::map<std::string, View>& inputs);
  /// Likewise for a workload with open sizes, each of which needs a value.
  std::map<std::string, View> run(const std::map<std::string, View>& inputs,
                                  const std::map<std::string, int64_t>& sizes);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace tilesmith::api
