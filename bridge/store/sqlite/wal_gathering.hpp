#pragma once

struct sqlite3_file;

namespace reality::bridge::sqlite {

/// SQLite writes each page of a commit, and each page's header, by a call of its own. This gathers them into
/// one write, which any other use of the file completes first. So it is only for a log that is synced at each
/// commit, before other connections are told of it.
void gather_writes(sqlite3_file& wal);

}  // namespace reality::bridge::sqlite
