#include "tune/sqlite.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <cstring>

#include "support/error.h"
#include "support/overloaded.h"

namespace tilesmith::tune {
namespace {

constexpr int wait_for_lock_ms = 600'000;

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

Sqlite::Sqlite(std::string path, bool creates) : path_(std::move(path)) {
  // Even a reader may have to roll back what a killed writer left.
  const int flags = creates ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READWRITE;
  sqlite3* opened = nullptr;
  // SQLite gives a few bare names a meaning of their own.
  const std::string file = path_.starts_with('/') ? path_ : "./" + path_;
  const int status = sqlite3_open_v2(file.c_str(), &opened, flags, nullptr);
  connection_.reset(opened, sqlite3_close);
  require(status);
  sqlite3_busy_timeout(opened, wait_for_lock_ms);
}

void Sqlite::report_damage(const std::string& cause) const {
  throw InputError(fmt::format(
      "the database {0} is damaged, and was left as it is: {1}\n  hint: `sqlite3 {0} .recover | "
      "sqlite3 NEW.db` saves what can still be read",
      path_, cause));
}

void Sqlite::require(int status) const {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  std::string cause = sqlite3_errmsg(connection_.get());
  if (status == SQLITE_NOTADB) throw InputError(path_ + " is not a tuning database: " + cause);
  // The statements are fixed, so one that makes no sense has met tables that were tampered with.
  if (status == SQLITE_CORRUPT || status == SQLITE_ERROR) report_damage(cause);
  if (const int number = sqlite3_system_errno(connection_.get()); number != 0)
    cause += fmt::format(" ({})", std::strerror(number));
  if (status == SQLITE_CANTOPEN) throw InputError(fmt::format("cannot open {}: {}", path_, cause));
  throw InputError(fmt::format("cannot write {}: {}. What it held before is kept", path_, cause));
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
  query("BEGIN IMMEDIATE");
  try {
    work();
    query("COMMIT");
  } catch (...) {
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

}  // namespace tilesmith::tune
