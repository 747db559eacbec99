#include "reality/tests/simulation/referee.hpp"

#include <algorithm>

namespace reality::simulation {

using std::to_string;

void Referee::object(std::string reason) {
    world_.note("objection", reason);
    if (!objection_) objection_ = std::move(reason);
}

void Referee::accepted(const std::string& key, std::int64_t sequence, const std::string& id) {
    const Promise& first = promises_.try_emplace(sequence, Promise{key, id}).first->second;
    if (first.id != id || first.key != key)
        object("an accepted signal was lost: sequence " + to_string(sequence) + " was given out again");
    if (given_up_.contains(sequence)) object("sequence " + to_string(sequence) + " was used after a restore");
}

void Referee::acknowledged(std::int64_t through, std::int64_t durable_cursor) {
    acknowledged_ = std::max(acknowledged_, through);
    if (through > durable_cursor)
        object("an acknowledgement is ahead of the durable save: " + to_string(through) + " against " +
               to_string(durable_cursor));
}

void Referee::took_filler(std::int64_t sequence) {
    world_.note(given_up_.contains(sequence) ? "filler of a restore" : "filler of retention");
    if (sequence > acknowledged_ && !given_up_.contains(sequence))
        object("a filler replaced sequence " + to_string(sequence) + " before any game had saved it");
}

void Referee::restored(std::int64_t after, std::int64_t through) {
    while (after < through) given_up_.insert(++after);
}

void Referee::judge(const SaveContent& save, std::int64_t last_sequence) {
    std::map<std::int64_t, Taken> by_sequence;
    std::set<std::string> acted;
    Tally effects;
    for (const Taken& taken : save.taken) {
        if (!by_sequence.emplace(taken.sequence, taken).second)
            object("sequence " + to_string(taken.sequence) + " was taken twice");
        if (taken.key.empty()) continue;
        ++effects[taken.name];
        // A restore forgets the keys that came after the backup, so a source may bring them again.
        if (given_up_.contains(taken.sequence)) continue;
        if (!acted.insert(taken.key).second) object("an event acted twice: " + taken.key);
        // Such a repeat may land with nobody left waiting for its answer.
        const auto was_forgotten = [&](const auto& promised) {
            return promised.second.key == taken.key && given_up_.contains(promised.first);
        };
        if (!promises_.contains(taken.sequence) && std::ranges::none_of(promises_, was_forgotten))
            object("an event acted twice or unasked: " + taken.key);
    }
    if (save.cursor != last_sequence || std::ssize(by_sequence) != last_sequence)
        object("a save does not hold each sequence up to " + to_string(last_sequence));
    if (effects != save.effects) object("the effects in a save are not those of the signals that it took");
    judge_promises(by_sequence);
}

void Referee::judge_promises(const std::map<std::int64_t, Taken>& taken) {
    for (const auto& [sequence, promise] : promises_) {
        const auto found = taken.find(sequence);
        const bool may_be_filler = given_up_.contains(sequence) || aged_keys_.contains(promise.key);
        if (found == taken.end() ||
            (found->second.key.empty() ? !may_be_filler : found->second.id != promise.id))
            object("an accepted signal was lost: " + promise.key + " at sequence " + to_string(sequence));
    }
}

}  // namespace reality::simulation
