// What the properties about files share: a folder to run commands in, and snapshots of it.
#pragma once

#include <fmt/ranges.h>

#include <sstream>

#include "cli/tests/testing.h"
#include "properties/property.h"

namespace tilesmith::properties {

namespace fs = std::filesystem;

/// By path: a file's bytes, a link's target, or that it is a folder.
using Tree = std::map<std::string, std::string>;

class WritingTest : public cli::CommandTest {
 protected:
  static constexpr const char* doubling =
      "input X: f32[4]\noutput Y[i<4]: f32 = X[i] * 2.0\noutput Z[]: f32 = X[0]\n";
  static constexpr const char* failing = "output A[]: i32 = 1\nexpect A = [2]\n";
  static constexpr const char* model =
      TILESMITH_SOURCE_DIR "/regressions/onnx/reshape-zero-copies-a-dimension";

  WritingTest() {
    environment["TMPDIR"] = path("temporary");
    fs::create_directory(path("temporary"));
  }

  static std::vector<std::string> words_of(const std::string& line) {
    std::istringstream words(line);
    return {std::istream_iterator<std::string>(words), {}};
  }
  cli::Finished command(const std::string& line) const { return tilesmith(words_of(line)); }

  /// Of the whole folder, with TMPDIR, but for the test's own files.
  Tree snapshot() const {
    Tree tree;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path(""))) {
      tree[entry.path().lexically_relative(path(""))] =
          entry.is_symlink()     ? "-> " + fs::read_symlink(entry).string()
          : entry.is_directory() ? "a folder"
                                 : read_file(entry.path());
    }
    for (const char* own : {".out", ".err", ".counter"}) tree.erase(own);
    return tree;
  }

  /// Those of `old` that `now` lacks or has otherwise.
  static std::vector<std::string> changed(const Tree& old, const Tree& now) {
    std::vector<std::string> names;
    for (const auto& [name, contents] : old) {
      if (!now.contains(name) || now.at(name) != contents) names.push_back(name);
    }
    return names;
  }

  static std::vector<std::string> temporary_files(const Tree& tree) {
    std::vector<std::string> names;
    for (const auto& [name, contents] : tree) {
      if (name.starts_with("temporary/") || name.ends_with(".part") || name.ends_with("-journal"))
        names.push_back(name);
    }
    return names;
  }

  static inline const std::vector<std::string> none;
};

}  // namespace tilesmith::properties
