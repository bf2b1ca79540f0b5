// The little of SQLite that the database needs. Every failure names the file: a full or failing
// disk is a MissingDependency, and all else an InputError.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "support/error.h"

struct sqlite3;

namespace tilesmith::tune {

class Sqlite {
 public:
  struct Value {
    Value() = default;
    Value(int64_t whole) : held(whole) {}
    Value(double real) : held(real) {}
    Value(std::optional<double> real) {
      if (real) held = *real;
    }
    Value(std::string text) : held(std::move(text)) {}

    // SQLite lets any column hold anything, so these never fail.
    int64_t whole() const;
    std::optional<double> real() const;
    std::string text() const;

    std::variant<std::monostate, int64_t, double, std::string> held;
  };
  struct Damage : InputError {
    using InputError::InputError;
  };
  using Row = std::vector<Value>;

  Sqlite(std::string path, bool creates);

  /// One statement, whose `?1`, `?2` and so on are `parameters`.
  std::vector<Row> query(const char* statement, const Row& parameters = {}) const;

  /// All of `work` is kept, or none. Other writers wait for it.
  void transaction(const std::function<void()>& work);

  const std::string& path() const { return path_; }

  [[noreturn]] void report_damage(const std::string& cause) const;

 private:
  void require(int status) const;

  std::string path_;
  bool creates_;
  std::shared_ptr<sqlite3> connection_;
};

}  // namespace tilesmith::tune
