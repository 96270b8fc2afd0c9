// A thin wrapper around the parts of SQLite that the services need. Errors are statuses.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/status_macros.h"

struct sqlite3;
struct sqlite3_stmt;

namespace spherepow {

// Damaged returns a DataLoss error, whose message says that the file is damaged. `how` describes
// the damage.
absl::Status Damaged(std::string_view how);

// A Row is one row of a result. It is valid only during the callback that receives it.
class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  int64_t Integer(int column) const;
  std::optional<int64_t> IntegerOrNull(int column) const;
  double Real(int column) const;
  std::string Text(int column) const;

 private:
  sqlite3_stmt* statement_;
};

// One thread at a time may call a Database. The error is ResourceExhausted for a full disk,
// DataLoss for a damaged file, and FailedPrecondition for a file that another connection holds.
class Database {
 public:
  using Value = std::variant<int64_t, std::optional<int64_t>, double, std::string_view>;
  using RowReader = std::function<absl::Status(const Row&)>;

  // Open opens the file without writing to it, or creates the file if there is none. An empty path
  // gives a database in memory.
  static absl::StatusOr<Database> Open(const std::string& path);

  // Run runs one statement, and fills its `?` placeholders with `values`. `sql` must be a string
  // literal, because the string's address is the key under which the compiled statement is cached.
  absl::Status Run(const char* sql, std::initializer_list<Value> values = {},
                   const RowReader& read = {});
  // Select is like Run, but returns the rows. `convert` turns each Row into a T or a StatusOr<T>.
  template <typename T>
  absl::StatusOr<std::vector<T>> Select(const char* sql, std::initializer_list<Value> values,
                                        const auto& convert) {
    std::vector<T> rows;
    SP_RETURN_IF_ERROR(Run(sql, values, [&](const Row& row) -> absl::Status {
      SP_ASSIGN_OR_RETURN(rows.emplace_back(), absl::StatusOr<T>(convert(row)));
      return absl::OkStatus();
    }));
    return rows;
  }
  absl::StatusOr<int64_t> ReadInteger(const char* sql, std::initializer_list<Value> values = {});
  // Execute runs any number of statements, which must have no `?` placeholders.
  absl::Status Execute(const std::string& sql);

  // Transact runs `body` in a transaction. If Transact returns OK, all of the changes are on the
  // disk. If `body` or the commit fails, none of them is.
  absl::Status Transact(const std::function<absl::Status()>& body);

 private:
  struct Closer {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  Database() = default;

  absl::Status Check(int code) const;
  absl::Status Step(sqlite3_stmt* statement, std::initializer_list<Value> values,
                    const RowReader& read);

  std::unique_ptr<sqlite3, Closer> connection_;
  std::map<const char*, std::unique_ptr<sqlite3_stmt, Closer>> statements_;
};

}  // namespace spherepow
