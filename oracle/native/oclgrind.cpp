#include "oracle/native/oclgrind.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <sstream>

#include "oracle/interpret/execution.h"
#include "runtime/gpu/opencl.h"

namespace tilesmith::oracle {
namespace {

/// The head of its first report, on one line.
std::string summary_of(const std::string& log) {
  std::istringstream lines(log);
  std::string summary;
  int kept = 0;
  for (std::string line; kept < 4 && getline(lines, line);) {
    line.erase(0, line.find_first_not_of(" \t"));
    if (kept > 0 && line.contains(" race at ")) break;
    if (line.empty() || (kept > 0 && !line.contains("ntity:") && !line.starts_with("Only")))
      continue;
    summary += (kept++ > 0 ? "; " : "") + line.substr(0, line.find_last_not_of(' ') + 1);
  }
  return summary;
}

/// Oclgrind's calls succeed whatever it finds. It only writes a log, which is named in the
/// environment when its context is made.
class Oclgrind : public Device {
 public:
  Oclgrind() {
    if (log_ < 0) throw MissingDependency("there is no memory for Oclgrind's log");
    for (const auto& [name, value] : std::initializer_list<std::pair<const char*, std::string>>{
             {"OCLGRIND_LOG", fmt::format("/proc/self/fd/{}", log_)},
             {"OCLGRIND_DATA_RACES", "1"},
             {"OCLGRIND_UNIFORM_WRITES", "1"},
             {"OCLGRIND_MAX_ERRORS", "1000000000"},
             {"OCLGRIND_NUM_THREADS", "1"},
             {"OCLGRIND_LOCAL_MEM_SIZE", "262144"},
             {"OCLGRIND_GLOBAL_MEM_SIZE", "2147483648"}}) {
      setenv(name, value.c_str(), 1);
    }
    // Its optimizer makes instructions that its interpreter lacks.
    auto devices = open_opencl_devices(
        Library("TILESMITH_OCLGRIND", {"liboclgrind-rt.so", "/usr/lib/oclgrind/liboclgrind-rt.so"},
                "Install oclgrind"),
        "-cl-opt-disable");
    if (devices.empty()) throw MissingDependency("Oclgrind offers no device");
    device_ = std::move(devices.front());
    info_ = device_->info();
    info_.name = "Oclgrind";
    info_.is_gpu = false;
  }

  ~Oclgrind() override {
    device_.reset();
    close(log_);
  }

  const DeviceInfo& info() const override { return info_; }
  DeviceModule build(const std::string& source) override { return device_->build(source); }
  DeviceMemory allocate(size_t bytes) override { return device_->allocate(bytes); }
  void write(const DeviceMemory& to, std::span<const std::byte> bytes) override {
    device_->write(to, bytes);
  }
  void read(const DeviceMemory& from, std::span<std::byte> bytes) override {
    finish();
    device_->read(from, bytes);
  }
  void launch(const DeviceModule& module, const std::string& function, const LaunchShape& shape,
              std::span<const DeviceMemory> arguments) override {
    device_->launch(module, function, shape, arguments);
  }

  void finish() override {
    device_->finish();
    std::string news(4096, '\0');
    news.resize(std::max<ssize_t>(pread(log_, news.data(), news.size(), seen_), 0));
    if (news.empty()) return;
    seen_ = lseek(log_, 0, SEEK_END);
    using enum Finding::Kind;
    const std::string summary = summary_of(news);
    const Finding::Kind kind = summary.contains("data race")    ? Race
                               : summary.contains("divergence") ? Divergence
                               : summary.starts_with("Invalid") ? OutOfBounds
                                                                : InternalError;
    throw Fault{kind, summary};
  }

 private:
  int log_ = memfd_create("oclgrind", MFD_CLOEXEC);
  off_t seen_ = 0;
  std::unique_ptr<Device> device_;
  DeviceInfo info_;
};

}  // namespace

std::unique_ptr<Device> open_oclgrind() {
  return std::make_unique<Oclgrind>();
}

}  // namespace tilesmith::oracle
