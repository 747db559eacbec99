#include <algorithm>

#include "reality/codec/json/write.hpp"
#include "reality/engine-core/authoring/companions.hpp"
#include "reality/engine-core/authoring/review.hpp"

namespace reality::engine {
namespace {

class StoryboardReview {
public:
    explicit StoryboardReview(const Json& ir) : has_game_(!ir.is_null()) {
        for (const Field& room : has_game_ ? Field(ir)["rooms"].items() : std::vector<Field>())
            rooms_.insert(room["id"].string());
    }

    FileCheck run(const Json& document) && {
        findings_.attempt([&] {
            findings_.each_item(Field(document)["boards"].required(),
                                [&](const Field& board) { check_board(board); });
        });
        return {"a storyboard of " + counted(boards_, "board", "boards") + " and " +
                    counted(panels_, "panel", "panels"),
                std::move(findings_).take()};
    }

private:
    static std::string id_text(const Field& id) {
        if (!id || !(id.json().is_string() || id.json().is_number())) id.expected("a string or a number");
        return id.json().is_string() ? id.string() : compact_json(id.json());
    }

    void check_lines(const Field& list) {
        findings_.each_item(list, [](const Field& line) {
            if (line.json().is_object()) {
                line["who"].optional_string();
                line["text"].string();
            } else if (line.json().is_array()) {
                const auto [who, text] = read_pair(line);
                who.string();
                text.string();
            } else if (!line.json().is_string()) {
                line.expected(R"(a line: "text", [who, text] or {who, text})");
            }
        });
    }

    /// Topics and reactions alike.
    void check_exchanges(const Field& list) {
        findings_.each_item(list, [&](const Field& exchange) {
            check_lines(exchange["lines"]);
            if (!exchange.json()["answer"].is_string()) check_lines(exchange["answer"]);
        });
    }

    void check_talks(const Field& talks) {
        if (talks && talks.json().is_array())
            return findings_.each_item(talks, [&](const Field& talk) { check_exchanges(talk["topics"]); });
        findings_.each_member(talks, [&](const Field& topics) { check_exchanges(topics); });
    }

    void check_board(const Field& board) {
        ++boards_;
        board.object();
        findings_.attempt([&] { id_text(board["id"]); });
        // A storyboard comes before its rooms.
        const std::string_view room = board.json()["room"].text();
        if (has_game_ && !room.empty() && !rooms_.contains(room))
            findings_.warning(board["room"], "the game has no room " + in_quotes(room) + " yet");
        check_lines(board["arrival"]);
        findings_.each_item(board["panels"], [&](const Field& panel) {
            ++panels_;
            check_lines(panel["lines"]);
            const std::string id = panel["id"] ? id_text(panel["id"]) : "";
            if (!id.empty() && !panel_ids_.insert(id).second)
                findings_.warning(panel["id"], "another panel has the id " + in_quotes(id));
        });
        for (const char* member : {"talks", "talk"}) check_talks(board[member]);
        for (const char* member : {"reactions", "optional"}) check_exchanges(board[member]);
    }

    Findings findings_;
    bool has_game_;
    IdSet rooms_;
    IdSet panel_ids_;
    std::size_t boards_ = 0;
    std::size_t panels_ = 0;
};

}  // namespace

FileCheck check_storyboard(const Json& document, const Json& ir) {
    return StoryboardReview(ir).run(document);
}

}  // namespace reality::engine
