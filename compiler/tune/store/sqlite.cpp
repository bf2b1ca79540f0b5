#include "tune/store/sqlite.h"

#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "support/error.h"
#include "support/files/installation.h"
#include "support/files/temporary.h"
#include "support/overloaded.h"
#include "support/process/shell.h"

namespace tilesmith::tune {
namespace {

constexpr int wait_for_lock_ms = 600'000;

/// SQLite gives a few bare names a meaning of their own, and a command does so with a leading `-`.
std::string plain_path(const std::string& path) {
  return std::filesystem::path(".") / path;
}

Sqlite::Value column_of(sqlite3_stmt* statement, int column) {
  switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER: return int64_t{sqlite3_column_int64(statement, column)};
    case SQLITE_FLOAT: return sqlite3_column_double(statement, column);
    case SQLITE_TEXT: {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
      return std::string(text, sqlite3_column_bytes(statement, column));
    }
    default: return {};
  }
}

}  // namespace

int64_t Sqlite::Value::whole() const {
  return std::holds_alternative<int64_t>(held) ? std::get<int64_t>(held) : 0;
}

std::optional<double> Sqlite::Value::real() const {
  return std::holds_alternative<double>(held) ? std::optional(std::get<double>(held))
                                              : std::nullopt;
}

std::string Sqlite::Value::text() const {
  return std::holds_alternative<std::string>(held) ? std::get<std::string>(held) : "";
}

Sqlite::Sqlite(std::string path, bool creates) : path_(std::move(path)), creates_(creates) {
  // Even a reader may have to roll back what a killed writer left.
  const int flags = creates ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READWRITE;
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(plain_path(path_).c_str(), &opened, flags, nullptr);
  connection_.reset(opened, sqlite3_close);
  require(status);
  sqlite3_busy_timeout(opened, wait_for_lock_ms);
}

void Sqlite::report_damage(const std::string& cause) const {
  std::string copy = plain_path(path_) + ".recovered";
  while (std::filesystem::exists(copy)) copy += "-again";
  throw Damage(
      fmt::format("the database {} is damaged, and was left as it is: {}\n"
                  "  hint: `{} recover {} -o {}` saves what can still be read",
                  path_, cause, shell_word(companion_program("tilesmith")),
                  shell_word(plain_path(path_)), shell_word(copy)));
}

void Sqlite::require(int status) const {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  std::string cause = sqlite3_errmsg(connection_.get());
  if (status == SQLITE_NOTADB) throw InputError(path_ + " is not a tuning database: " + cause);
  // The statements are fixed, so one that makes no sense has met tables that were tampered with.
  if (status == SQLITE_CORRUPT || status == SQLITE_ERROR) report_damage(cause);
  int number = sqlite3_system_errno(connection_.get());
  // When SQLite cannot make a file, it tries to read it, and reports only that it is not there.
  const std::string folder = std::filesystem::path(plain_path(path_)).parent_path();
  const bool could_make =
      creates_ && !std::filesystem::is_symlink(path_) && access(folder.c_str(), W_OK) == 0;
  if (number == ENOENT && could_make) number = ENOSPC;
  if (number != 0) cause += fmt::format(" ({})", std::strerror(number));
  const bool is_full = number == ENOSPC || number == EDQUOT || status == SQLITE_FULL;
  if (status == SQLITE_CANTOPEN && !is_full)
    throw InputError(fmt::format("cannot open {}: {}", path_, cause));
  const std::string message =
      fmt::format("cannot write {}: {}. What it held before is kept", path_, cause);
  if (is_full || status == SQLITE_IOERR || status == SQLITE_NOMEM) throw DiskFault(message);
  throw InputError(message);
}

std::vector<Sqlite::Row> Sqlite::query(const char* statement, const Row& parameters) const {
  sqlite3_stmt* prepared = nullptr;
  require(sqlite3_prepare_v2(connection_.get(), statement, -1, &prepared, nullptr));
  const std::shared_ptr<sqlite3_stmt> owner(prepared, sqlite3_finalize);
  for (int place = 1; const Value& parameter : parameters) {
    require(match(
        parameter.held, [&](std::monostate) { return sqlite3_bind_null(prepared, place); },
        [&](int64_t whole) { return sqlite3_bind_int64(prepared, place, whole); },
        [&](double real) { return sqlite3_bind_double(prepared, place, real); },
        [&](const std::string& text) {
          return sqlite3_bind_text64(prepared, place, text.data(), text.size(), nullptr,
                                     SQLITE_UTF8);
        }));
    ++place;
  }
  std::vector<Row> rows;
  int status = 0;
  while ((status = sqlite3_step(prepared)) == SQLITE_ROW) {
    Row& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(prepared); ++column)
      row.push_back(column_of(prepared, column));
  }
  require(status);
  return rows;
}

void Sqlite::transaction(const std::function<void()>& work) {
  // All waiting for others is done here.
  query("BEGIN EXCLUSIVE");
  // An interrupt would lose nothing, but leave the journal behind.
  const auto lock = uninterrupted();
  try {
    work();
    query("COMMIT");
  } catch (...) {
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

}  // namespace tilesmith::tune
