#pragma once

#include <csignal>

#include "reality/codec/json/json.hpp"
#include "reality/tools/bench/host.hpp"
#include "reality/tools/bench/load.hpp"

// The servers under test, each started as its operator would start it, on loopback.
namespace reality::bench {

inline constexpr std::string_view bench_game = "bench";
inline constexpr std::string_view bench_source = "hook";
inline constexpr std::string_view bench_signal = "hook.bell";
/// It carries an `amount`.
inline constexpr std::string_view bench_valued_signal = "hook.cheer";
inline constexpr const char* bench_report = "opened";

Json bench_manifest();

/// The bridge's directory, with the default settings but for rate limits.
class BridgeSetup {
public:
    BridgeSetup(std::string program, const std::string& folder);

    /// For another instance: a copy of the directory, in `folder`.
    BridgeSetup copy_to(const std::string& folder) const;
    /// Writes a member of config.json.
    void set(const std::string& name, Json value) const;
    void write_secret(const std::string& name, std::string_view secret) const;
    /// In place of SQLite.
    void use_postgres(const std::string& url);
    std::string_view store_kind() const { return store_kind_; }

    /// May pair, and propose to any player.
    const std::string& token() const { return token_; }
    std::string operator_token() const;
    /// What `grant` prints for these flags.
    std::string grant(std::vector<std::string> flags) const;
    std::vector<std::string> command(std::vector<std::string> words) const;
    const std::string& log_path() const { return log_path_; }

private:
    std::string program_;
    std::string directory_;
    std::string log_path_;
    std::string token_;
    std::string_view store_kind_ = "sqlite";
};

class RunningServer {
public:
    explicit RunningServer(const BridgeSetup& bridge);

    Server address() const { return {process_.pid(), port_}; }
    void stop() { process_.stop(); }
    void kill() { process_.end_with(SIGKILL); }

private:
    int port_ = 0;
    Child process_;
};

/// The start of what the program prints when asked.
std::string version_of(const std::string& program, const std::string& folder,
                       const std::string& option = "--version");

}  // namespace reality::bench
