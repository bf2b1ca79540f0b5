// For tests that run the built command as a user would.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "support/files/reading.h"
#include "support/files/writing.h"
#include "support/process/shell.h"

namespace tilesmith::cli {

struct Finished {
  int exit;
  std::string out;
  std::string err;
};

/// Each test gets an empty folder, in which its commands run.
class CommandTest : public testing::Test {
 protected:
  CommandTest() { EXPECT_NE(mkdtemp(folder_.data()), nullptr); }
  ~CommandTest() override {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::string path(const std::string& name) const { return folder_ + "/" + name; }
  void write(const std::string& name, std::string_view text) const {
    write_file(path(name), text, vouched_for);
  }

  Finished tilesmith(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), TILESMITH_BINARY);
    return shell(arguments);
  }

  Finished shell(const std::vector<std::string>& command) const {
    std::string line = "cd " + shell_word(folder_) + " && env";
    for (const auto& [name, value] : environment) line += " " + name + "=" + shell_word(value);
    for (const std::string& word : command) line += " " + shell_word(word);
    // NOLINTNEXTLINE(bugprone-command-processor): every word is quoted.
    const int status = std::system((line + " >.out 2>.err </dev/null").c_str());
    return {WEXITSTATUS(status), read_file(path(".out")), read_file(path(".err"))};
  }

  /// See failing_disk.c.
  Finished tilesmith_with_fault(const std::string& fault, int64_t at,
                                std::vector<std::string> arguments) const {
    write(".counter", std::string(16, '\0'));
    arguments.insert(arguments.begin(),
                     {"env", std::string("LD_PRELOAD=") + TILESMITH_FAILING_DISK,
                      "DISK_COUNTER=" + path(".counter"), "DISK_FAULT=" + fault,
                      "DISK_FAULT_AT=" + std::to_string(at),
                      "ASAN_OPTIONS=verify_asan_link_order=0", TILESMITH_BINARY});
    return shell(arguments);
  }
  /// Of the last such command.
  int64_t calls_to_the_disk() const {
    int64_t calls = 0;
    read_file(path(".counter")).copy(reinterpret_cast<char*>(&calls), sizeof calls);
    return calls;
  }

  std::map<std::string, std::string> environment;

 private:
  std::string folder_ = testing::TempDir() + "tilesmith-test-XXXXXX";
};

}  // namespace tilesmith::cli
