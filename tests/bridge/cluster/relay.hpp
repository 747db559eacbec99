#pragma once

#include <list>
#include <mutex>
#include <string>
#include <thread>

namespace reality::test {

/// The network between one instance and its database, which a test can make fail at a chosen byte.
class Relay {
public:
    explicit Relay(std::string database_url);
    Relay(const Relay&) = delete;
    Relay& operator=(const Relay&) = delete;
    ~Relay();

    /// The same database, reached through here.
    const std::string& url() const { return url_; }

    /// Stops the next packet to the database that holds `marker`, and all that follows on its connection.
    void hold_at(std::string marker);
    bool is_holding();
    /// The instance sees the held connection break; the database does not.
    void hang_up_on_instance();
    /// The database sees it break, and never gets what was held.
    void hang_up_on_database();
    void release();
    /// Releases, but the answers are lost.
    void release_unanswered();

    /// The connections that have sent LISTEN carry nothing any more, and stay open.
    void silence_listeners();
    /// Counts the silent ones too.
    int listeners_seen();

private:
    struct Wire {
        int instance = -1;
        int database = -1;
        std::string unsent;
        /// The end of the last packet, since a marker may span two.
        std::string tail;
        bool listens = false;
        bool is_held = false;
        bool is_unanswered = false;
    };

    void carry_bytes();
    void accept_instance();
    void carry_from_instance(Wire& wire);

    int database_port_ = 0;
    int acceptor_;
    std::string url_;
    std::mutex mutex_;
    std::list<Wire> wires_;
    Wire* chosen_ = nullptr;
    std::string marker_;
    int listeners_seen_ = 0;
    std::jthread thread_;
};

}  // namespace reality::test
