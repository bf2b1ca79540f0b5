#include "tune/store/database.h"

#include <fmt/format.h>

#include <cmath>

#include "support/error.h"
#include "support/files/writing.h"

namespace tilesmith::tune {
namespace {

/// "Tlsm"
constexpr int64_t application_id = 0x546c736d;

constexpr std::array schema = {
    R"(CREATE TABLE tasks (id INTEGER PRIMARY KEY, structure TEXT NOT NULL, target TEXT NOT NULL,
         family TEXT NOT NULL, flop REAL NOT NULL, default_ms REAL, UNIQUE (structure, target)))",
    R"(CREATE TABLE forms (id INTEGER PRIMARY KEY, task INTEGER NOT NULL REFERENCES tasks,
         name TEXT NOT NULL, workload TEXT NOT NULL, UNIQUE (task, name, workload)))",
    R"(CREATE TABLE trials (id INTEGER PRIMARY KEY, form INTEGER NOT NULL REFERENCES forms,
         trace TEXT NOT NULL, ms REAL, failure TEXT NOT NULL, 
         standing TEXT NOT NULL CHECK (standing IN ('trial', 'beaten', 'unbeaten'))))",
    "CREATE INDEX trials_by_form ON trials (form)",
    "CREATE TABLE runs (name TEXT PRIMARY KEY, trials INTEGER NOT NULL, seconds REAL NOT NULL)"};

constexpr std::string_view all_trials =
    "FROM trials JOIN forms ON forms.id = form JOIN tasks ON tasks.id = task";
constexpr std::string_view of_key = "WHERE structure = ?1 AND target = ?2";

int64_t number(const Sqlite& file, const char* statement, const Sqlite::Row& parameters = {}) {
  const std::vector<Sqlite::Row> rows = file.query(statement, parameters);
  return rows.empty() ? 0 : rows[0][0].whole();
}

bool is_blank(const Sqlite& file) {
  return number(file, "SELECT count(*) FROM sqlite_master") == 0;
}

Sqlite opened(const std::string& path, Database::Open mode) {
  require_database_or_nothing(path);
  return {path, mode == Database::Open::OrCreate};
}

std::optional<double> time_in(const Sqlite::Value& value) {
  const std::optional<double> ms = value.real();
  return ms && std::isfinite(*ms) && *ms > 0 ? ms : std::nullopt;
}

}  // namespace

void require_database_or_nothing(const std::string& path) {
  // SQLite deletes what has these names. Its own start with these bytes, or with zeros.
  for (const auto& [suffix, start] : {std::pair("-journal", "\xd9\xd5"), {"-wal", "\x37\x7f"}}) {
    if (const std::string bytes = opening_of(path + suffix);
        bytes[0] != 0 && !bytes.starts_with(start))
      throw InputError(fmt::format("cannot open {0}: SQLite would delete {0}{1}", path, suffix));
  }
  constexpr size_t place_of_id = 68;
  const std::string opening = opening_of(path);
  // What `sqlite3 .recover` makes of a damaged file may have the tables, but not the id.
  if (opening.empty() || opening.find("Tlsm", place_of_id) == place_of_id ||
      opening.contains("trials_by_form"))
    return;
  throw InputError(path + " is not a tuning database" +
                   (opening.starts_with("SQLite") ? ": it is another program's SQLite file" : ""));
}

Database::Database(const std::string& path, Open mode) : file_(opened(path, mode)) {
  if (const std::string verdict = file_.query("PRAGMA quick_check(1)")[0][0].text();
      verdict != "ok")
    file_.report_damage(verdict);
  if (mode == Open::OrCreate && is_blank(file_)) {
    file_.transaction([&] {
      if (!is_blank(file_)) return;  // Another run was quicker.
      for (const char* statement : schema) file_.query(statement);
      file_.query(fmt::format("PRAGMA application_id = {}", application_id).c_str());
      file_.query(fmt::format("PRAGMA user_version = {}", database_format).c_str());
    });
  }
  // A run that was killed at its very start leaves an empty file.
  is_blank_ = is_blank(file_);
  if (is_blank_) return;
  if (const int64_t format = number(file_, "PRAGMA user_version"); format > database_format) {
    throw InputError(
        fmt::format("{} has format {}, and this Tilesmith reads up to {}. Use a newer one", path,
                    format, database_format));
  }
}

int64_t Database::task_id(const TaskKey& key) {
  file_.query("INSERT OR IGNORE INTO tasks VALUES (NULL, ?1, ?2, ?3, ?4, NULL)",
              {key.structure, key.target, key.family, key.flop});
  return number(file_, fmt::format("SELECT id FROM tasks {}", of_key).c_str(),
                {key.structure, key.target});
}

std::optional<double> Database::default_ms(const TaskKey& key) const {
  if (is_blank_) return std::nullopt;
  const auto rows = file_.query(fmt::format("SELECT default_ms FROM tasks {}", of_key).c_str(),
                                {key.structure, key.target});
  return rows.empty() ? std::nullopt : time_in(rows[0][0]);
}

void Database::set_default_ms(const TaskKey& key, double ms) {
  file_.transaction(
      [&] { file_.query("UPDATE tasks SET default_ms = ?2 WHERE id = ?1", {task_id(key), ms}); });
}

std::vector<Record> Database::select(std::string_view rest, const Sqlite::Row& parameters) const {
  std::vector<Record> records;
  if (is_blank_) return records;
  const std::string statement =
      fmt::format("SELECT trials.id, name, workload, trace, ms, failure {} {}", all_trials, rest);
  for (const Sqlite::Row& row : file_.query(statement.c_str(), parameters)) {
    records.push_back({row[0].whole(), row[1].text(), row[2].text(), row[3].text(), time_in(row[4]),
                       row[5].text()});
  }
  return records;
}

std::vector<Record> Database::records(const TaskKey& key) const {
  return select(fmt::format("{} ORDER BY ms IS NULL, ms, trials.id", of_key),
                {key.structure, key.target});
}

std::vector<Record> Database::winners(const TaskKey& key) const {
  std::vector<Record> found =
      select(fmt::format("{} AND standing != 'trial' ORDER BY standing = 'beaten', iif(standing = "
                         "'beaten', -trials.id, ms), "
                         "trials.id DESC",
                         of_key),
             {key.structure, key.target});
  std::erase_if(found, [](const Record& record) { return !record.ms; });
  return found;
}

std::vector<Record> Database::similar(const TaskKey& key, int64_t most) const {
  return select(
      R"(WHERE structure != ?1 AND target = ?2 AND family = ?3 AND trials.id IN
           (SELECT max(trials.id) FROM trials JOIN forms ON forms.id = form
            WHERE standing = 'unbeaten' GROUP BY task)
         ORDER BY max((flop + 1) / (?4 + 1), (?4 + 1) / (flop + 1)), trials.id DESC LIMIT ?5)",
      {key.structure, key.target, key.family, key.flop, most});
}

std::vector<std::string> Database::other_targets(const TaskKey& key) const {
  std::vector<std::string> targets;
  if (is_blank_) return targets;
  const std::string statement =
      fmt::format("SELECT DISTINCT target {} WHERE structure = ?1 AND target != ?2", all_trials);
  for (const Sqlite::Row& row : file_.query(statement.c_str(), {key.structure, key.target}))
    targets.push_back(row[0].text());
  return targets;
}

int64_t Database::trials(const TaskKey& key) const {
  if (is_blank_) return 0;
  return number(file_, fmt::format("SELECT count(*) {} {}", all_trials, of_key).c_str(),
                {key.structure, key.target});
}

int64_t Database::failures(const TaskKey& key) const {
  return number(file_,
                fmt::format("SELECT count(*) {} {} AND ms IS NULL", all_trials, of_key).c_str(),
                {key.structure, key.target});
}

int64_t Database::add(const TaskKey& key, const Record& record, std::optional<int64_t> beaten,
                      const std::string& run, Spent spent) {
  int64_t id = 0;
  file_.transaction([&] {
    const Sqlite::Row form = {task_id(key), record.form, record.workload};
    file_.query("INSERT OR IGNORE INTO forms VALUES (NULL, ?1, ?2, ?3)", form);
    const int64_t form_id =
        number(file_, "SELECT id FROM forms WHERE task = ?1 AND name = ?2 AND workload = ?3", form);
    id = number(file_, "INSERT INTO trials VALUES (NULL, ?1, ?2, ?3, ?4, ?5) RETURNING id",
                {form_id, record.trace, record.ms, record.failure,
                 std::string(beaten ? "unbeaten" : "trial")});
    if (beaten) file_.query("UPDATE trials SET standing = 'beaten' WHERE id = ?1", {*beaten});
    file_.query("REPLACE INTO runs VALUES (?1, ?2, ?3)", {run, spent.trials, spent.seconds});
  });
  return id;
}

void Database::set_ms(int64_t id, double ms) {
  file_.transaction([&] { file_.query("UPDATE trials SET ms = ?2 WHERE id = ?1", {id, ms}); });
}

void Database::demote(int64_t id) {
  file_.transaction(
      [&] { file_.query("UPDATE trials SET standing = 'trial' WHERE id = ?1", {id}); });
}

Spent Database::spent_by(const std::string& run) const {
  const auto rows = file_.query("SELECT trials, seconds FROM runs WHERE name = ?1", {run});
  return rows.empty() ? Spent() : Spent{rows[0][0].whole(), rows[0][1].real().value_or(0)};
}

void Database::finish(const std::string& run) {
  file_.transaction([&] { file_.query("DELETE FROM runs WHERE name = ?1", {run}); });
}

}  // namespace tilesmith::tune
