#include "reality/bridge/backup/restore.hpp"

#include <algorithm>
#include <filesystem>

#include <sys/stat.h>
#include <unistd.h>

#include "reality/bridge/backup/endings.hpp"
#include "reality/bridge/backup/held_actions.hpp"
#include "reality/bridge/backup/tenants.hpp"
#include "reality/bridge/import/import.hpp"
#include "reality/bridge/ledger/restored.hpp"
#include "reality/bridge/store/sqlite/schema.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/platform/system.hpp"

namespace reality::bridge {
namespace {

bool is_present(const std::string& path) {
    return ::access(path.c_str(), F_OK) == 0;
}

// After this the main file holds everything, and can be renamed or replaced without its log.
void empty_log(sqlite::Connection& connection) {
    if (connection.integer("PRAGMA wal_checkpoint(TRUNCATE)") != 0)
        throw Error("is being read by another program; try again when it has finished");
}

std::int64_t renumber_players(Database& database, const std::function<void(const Player&)>& renumber) {
    std::int64_t players = 0;
    database.begin();
    for (auto player = database.player_after(INT64_MIN); player;
         player = database.player_after(player->key), ++players) {
        check_numbering(*player);
        renumber(*player);
    }
    database.commit();
    return players;
}

class Restorer {
public:
    Restorer(const RestorePlan& plan, const Progress& progress)
        : plan_(plan), progress_(progress), incoming_(plan.store_path) {}

    Restored run() {
        unpack();
        const Condition condition = judge_store();
        const bool merges = !plan_.safety_path && condition == Condition::sound;
        const std::vector<std::string> tenant_ids = prepare_incoming(condition);
        if (merges) {
            const Draft merged(plan_.store_path);
            merge_into(merged, tenant_ids);
            swap_in(merged, condition);
        } else {
            if (plan_.safety_path && condition != Condition::absent)
                save_store(*plan_.safety_path, condition);
            swap_in(incoming_, condition);
        }
        return std::move(restored_);
    }

private:
    enum class Condition { absent, sound, damaged };

    void unpack() {
        check_file_size(plan_.backup_path, plan_.bounds);
        std::string taken_at;
        if (is_reference_backup(plan_.backup_path)) {
            Imported imported =
                import_reference_backup(plan_.backup_path, *sqlite::open_database(incoming_.path()));
            taken_at = std::move(imported.taken_at);
            restored_.notes = std::move(imported.notes);
        } else {
            taken_at = read_backup(plan_.backup_path, &incoming_, progress_).taken_at;
        }
        restored_.backup =
            naming_source(plan_.backup_path, [&] { return examine_store(incoming_.path(), plan_.bounds); });
        restored_.backup.taken_at = taken_at;
    }

    Condition judge_store() {
        if (!is_present(plan_.store_path)) return Condition::absent;
        bool is_ours = false;
        try {
            sqlite::Connection connection(plan_.store_path, sqlite::Access::read_only);
            sqlite::read_schema(connection);
            is_ours = true;
            examine_store(plan_.store_path, {});
            return Condition::sound;
        } catch (const Error& error) {
            const std::string reason = plan_.store_path + ": " + error.what();
            if (!is_ours && !dynamic_cast<const StorageError*>(&error)) throw Error(reason);
            if (!plan_.safety_path)
                throw Error(reason + "; only --mode=replace-store can replace a damaged store");
            restored_.notes.push_back(reason + "; the safety file is a plain copy of it");
            return Condition::damaged;
        }
    }

    std::vector<std::string> prepare_incoming(Condition condition) {
        const auto incoming = sqlite::open_database(incoming_.path());
        std::unique_ptr<sqlite::StoreFile> replaced;
        if (condition == Condition::sound) replaced = sqlite::open_snapshot(plan_.store_path);
        std::vector<std::string> tenant_ids = tenants_in(incoming->sql());
        if (replaced && !plan_.safety_path && !plan_.force)
            refuse_clashes(tenant_ids, tenants_in(replaced->sql()));

        const bool has_endings = condition != Condition::absent && keep_endings(*incoming, condition);
        if (!has_endings) {
            restored_.notes.emplace_back(
                "the store that this replaces cannot be read, so revocations, erasures and resets since the "
                "backup "
                "must be made again, and games that were away then may hear a broadcast twice");
        }

        std::int64_t guessed = 0;
        const PlayerKey last_key = incoming->last_player_key();
        renumber_players(*incoming, [&](const Player& player) {
            progress_("numbering", player.key, last_key);
            const auto known = replaced ? replaced->find_player(player.tenant_id, player.id) : std::nullopt;
            if (!known) {
                ++guessed;
                return renumber_restored(*incoming, player,
                                         player.last_sequence + plan_.skip.value_or(skip_default));
            }
            renumber_restored(*incoming, player,
                              std::max(known->last_sequence, player.last_sequence + plan_.skip.value_or(0)),
                              player.awaits_cursor && known->awaits_cursor &&
                                  known->restored_sequence == player.restored_sequence);
        });
        if (guessed > 0) {
            restored_.notes.push_back("the numbering of " + std::to_string(guessed) +
                                      " players moves on by " +
                                      std::to_string(plan_.skip.value_or(skip_default)) +
                                      "; a game that has got further is followed when it next connects");
        }
        for (const std::string& tenant_id : tenant_ids) settle_repeats(incoming->sql(), tenant_id);
        std::ranges::move(hold_restored_actions(incoming->sql(), plan_.from_now),
                          std::back_inserter(restored_.notes));
        empty_log(incoming->sql());
        return tenant_ids;
    }

    // Damage is often in one place, so it is worth a try.
    bool keep_endings(Database& incoming, Condition condition) const try {
        const auto replaced = sqlite::open_snapshot(plan_.store_path);
        incoming.begin();
        repeat_endings(*replaced, incoming, plan_.now_ms);
        incoming.commit();
        return !tenants_in(replaced->sql()).empty();
    } catch (const Error&) {
        incoming.rollback();
        if (condition == Condition::sound) throw;
        return false;
    }

    void refuse_clashes(const std::vector<std::string>& incoming,
                        const std::vector<std::string>& held) const {
        const auto clash = std::ranges::find_first_of(incoming, held);
        if (clash != incoming.end())
            throw Error(plan_.store_name + ": already holds tenant " + in_quotes(*clash) +
                        "; --force replaces it");
    }

    void settle_repeats(sqlite::Connection& connection, const std::string& tenant_id) {
        const std::string sources =
            connection
                .text("SELECT group_concat(connector, ', ') FROM checkpoints WHERE tenant_id = ?", tenant_id)
                .value_or("");
        const std::string due = connection
                                    .text(
                                        R"sql(
            SELECT group_concat(signals || ' of ' || name, ', ')
            FROM (SELECT name, count(*) AS signals FROM scheduled WHERE tenant_id = ? AND due_at <= ?
            GROUP BY name))sql",
                                        tenant_id, plan_.now_ms)
                                    .value_or("");
        RuleStateTable states(connection, tenant_id);
        std::set<std::string> votes;
        for (const StoredState& vote : states.earliest(INT32_MAX)) {
            if (vote.due_at_ms > plan_.now_ms) break;
            votes.insert(vote.owner);
            if (plan_.from_now) states.erase(vote.scope);
        }
        const std::string ended = join(std::vector(votes.begin(), votes.end()), ", ");
        const auto note = [&](const std::string& items, std::string_view text) {
            if (!items.empty())
                restored_.notes.push_back("tenant " + tenant_id + ": " + std::string(text) + ": " + items);
        };
        if (plan_.from_now) {
            connection.execute("DELETE FROM checkpoints WHERE tenant_id = ?", tenant_id);
            connection.execute("DELETE FROM scheduled WHERE tenant_id = ? AND due_at <= ?", tenant_id,
                               plan_.now_ms);
            note(sources, "these sources start afresh, without a checkpoint");
            note(due, "delayed signals and broadcasts that were due are dropped");
            note(ended, "votes that had ended are dropped");
        } else {
            note(sources,
                 "these sources go back to the backup's checkpoint and may repeat events (see --from-now)");
            note(due, "delayed signals and broadcasts that are due may repeat (see --from-now)");
            note(ended, "votes that have ended may send their winner again (see --from-now)");
        }
    }

    void merge_into(const Draft& merged, const std::vector<std::string>& tenant_ids) {
        copy_store(plan_.store_path, merged, progress_);
        const auto target = sqlite::open_database(merged.path());
        target->sql().run_script("PRAGMA temp_store = FILE");
        for (const std::string& tenant_id : tenant_ids) erase_tenant(*target, tenant_id);
        add_tenants(*target, incoming_.path(), progress_);
        empty_log(target->sql());
    }

    void save_store(const std::string& safety_path, Condition condition) {
        restored_.has_safety_file = true;
        if (condition == Condition::sound) {
            write_backup(plan_.store_path, safety_path, {}, plan_.now_ms, progress_);
            read_backup(safety_path, nullptr, progress_);
            return;
        }
        for (const char* suffix : {"", "-wal"}) {
            if (!is_present(plan_.store_path + suffix)) continue;
            const Draft copy(safety_path + suffix);
            std::error_code failure;
            std::filesystem::copy_file(plan_.store_path + suffix, copy.path(),
                                       std::filesystem::copy_options::overwrite_existing, failure);
            if (failure) throw Error(safety_path + ": cannot write: " + failure.message());
            copy.publish();
        }
        native_file_system().sync_folder_of(safety_path);
    }

    void swap_in(const Draft& draft, Condition condition) const {
        const std::string& path = plan_.store_path;
        // When root restores, the bridge's own user must still be able to open the store.
        struct stat owner {};
        const std::string model =
            condition == Condition::absent ? std::filesystem::path(path).parent_path().string() : path;
        if (::geteuid() == 0 && ::stat(model.c_str(), &owner) == 0) {
            for (const std::string& file : {draft.path(), path + ".lock"}) {
                if (is_present(file) && ::chown(file.c_str(), owner.st_uid, owner.st_gid) != 0)
                    throw Error(file + ": cannot be given to the store's owner");
            }
        }
        if (condition == Condition::sound) {
            naming_source(path, [&] {
                sqlite::Connection connection(path);
                empty_log(connection);
            });
        }
        sqlite::remove_log(path);
        FileSystem& files = native_file_system();
        files.sync_folder_of(path);
        draft.publish();
        try {
            files.sync_folder_of(path);
        } catch (const Error& error) {
            throw RestoreInDoubt(error.what());
        }
    }

    const RestorePlan& plan_;
    const Progress& progress_;
    Draft incoming_;
    Restored restored_;
};

}  // namespace

Restored restore_backup(const RestorePlan& plan, const Progress& progress) {
    if (plan.safety_path && is_present(*plan.safety_path))
        throw Error(*plan.safety_path + ": exists already; the safety backup needs a new file");
    return Restorer(plan, progress).run();
}

std::int64_t skip_all_players(Database& database, std::int64_t skip) {
    return renumber_players(database, [&](const Player& player) {
        renumber_restored(database, player, player.last_sequence + skip);
    });
}

}  // namespace reality::bridge
