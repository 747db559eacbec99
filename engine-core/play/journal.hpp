#pragma once

#include <utility>

#include "reality/engine-core/session/session.hpp"

namespace reality::engine {

/// The events that have not been handed out yet, and which objectives have been completed.
class Journal {
public:
    void note(std::string kind, JsonObject fields) {
        note_quietly(std::move(kind), std::move(fields));
        has_news_ = true;
    }
    /// An event that does not call for a `saveMade`.
    void note_quietly(std::string kind, JsonObject fields = {}) {
        events_.push_back({std::move(kind), std::move(fields)});
    }
    void note_save() {
        if (std::exchange(has_news_, false)) note_quietly("saveMade");
    }

    const IdSet& completed() const { return completed_; }
    /// What holds when a game is started or loaded, before the first commit, is taken silently.
    void complete(const std::string& objective, bool has_cause) {
        completed_.insert(objective);
        if (!committed_) return;
        note("objectiveCompleted", {{"objective", objective}});
        events_.back().has_cause = has_cause;
    }

    void commit() { committed_ = Mark{events_.size(), has_news_}; }
    void roll_back() {
        const Mark mark = committed_.value_or(Mark());
        for (; events_.size() > mark.events; events_.pop_back()) {
            if (const Json* objective = events_.back().fields.find("objective"))
                completed_.erase(objective->as_string());
        }
        has_news_ = mark.has_news;
    }
    std::vector<JournalEvent> take_events() {
        committed_ = Mark{0, has_news_};
        return std::exchange(events_, {});
    }
    /// Begins afresh, as a session does after a rollover.
    void go_on_from(IdSet completed) {
        completed_ = std::move(completed);
        has_news_ = false;
        take_events();
    }

private:
    struct Mark {
        std::size_t events = 0;
        bool has_news = false;
    };

    std::vector<JournalEvent> events_;
    IdSet completed_;
    bool has_news_ = false;
    std::optional<Mark> committed_;
};

}  // namespace reality::engine
