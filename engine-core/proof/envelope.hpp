#pragma once

#include "reality/codec/error.hpp"
#include "reality/engine-core/proof/verify.hpp"
#include "reality/engine-core/session/replay.hpp"

// What can be told of a run from its file alone.
namespace reality::engine {

class RunRefusal : public Error {
public:
    /// `code` must outlive the refusal, as a literal does.
    RunRefusal(RunVerdict verdict, std::string_view code, const std::string& reason)
        : Error(reason), verdict_(verdict), code_(code) {}

    RunVerdict verdict() const { return verdict_; }
    std::string_view code() const { return code_; }

private:
    RunVerdict verdict_;
    std::string_view code_;
};

[[noreturn]] void refuse_run(RunVerdict verdict, std::string_view code, const Field& place,
                             const std::string& problem);

/// A run of a sound shape. It points into the document. Each check throws `RunRefusal`.
class RunEnvelope {
public:
    explicit RunEnvelope(const Json& document);

    Field operator[](std::string_view key) const { return root_[key]; }
    const Json& json() const { return root_.json(); }
    bool names_world() const { return names_world_; }
    /// The seed of the run's draws. Schema 1 may have none.
    Field seed() const { return root_[names_world_ ? "runSeed" : "seed"]; }
    const std::vector<SessionEntry>& entries() const { return entries_; }
    /// The path of an entry, counted from the start of the run, once `check_chunks` has passed.
    static std::string entry_path(std::size_t index);

    void check_versions() const;
    void check_chunks() const;
    void check_links(const Replay& replay) const;
    void check_final_proof() const;

    /// Components under which `h0` holds in the story world, for when the category is not known.
    std::optional<std::vector<std::string>> sealed_components() const;

private:
    void read_members();

    Field root_;
    bool names_world_ = false;
    std::vector<SessionEntry> entries_;
};

}  // namespace reality::engine
