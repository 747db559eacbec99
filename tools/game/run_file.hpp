#pragma once

#include "reality/engine-core/proof/recorder.hpp"
#include "reality/tools/game/content.hpp"

namespace reality::game {

/// Records `--run`, if it was given.
class RunFile {
public:
    /// Throws `Error` now for whatever would keep the run from being sealed and written.
    RunFile(const Arguments& arguments, const Content& content);

    engine::RunRecorder* recorder() { return recorder_ ? &*recorder_ : nullptr; }
    /// Gives a sentence for the player, who may not have finished.
    std::string write(const engine::Engine& engine) const;

private:
    std::string path_;
    std::optional<engine::RunRecorder> recorder_;
};

}  // namespace reality::game
