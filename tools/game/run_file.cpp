#include "reality/tools/game/run_file.hpp"

#include "reality/codec/crypto/crypto.hpp"
#include "reality/platform/files.hpp"
#include "reality/tools/game/commands.hpp"
#include "reality/tools/game/paths.hpp"

namespace reality::game {

RunFile::RunFile(const Arguments& arguments, const Content& content) {
    const auto refuse_any = [&](std::initializer_list<std::string> options, const std::string& reason) {
        for (const std::string& option : options) {
            if (arguments.has(option)) throw UsageError(option + reason);
        }
    };
    if (!arguments.has("--run")) {
        refuse_any({"--category", "--evidence", "--fingerprint"}, ": is for a run; add --run=FILE");
        return;
    }
    refuse_any({"--checkpoint", "--mode"}, ": a run begins where its category says");
    engine::RunOptions options{.category = arguments.text("--category"),
                               .entropy = random_bytes(engine::run_entropy_bytes),
                               .world_seed = arguments.find("--world"),
                               .evidence = read_small_file(arguments, "--evidence"),
                               .fingerprint = read_small_file(arguments, "--fingerprint"),
                               .inputs_used = {"keyboard"}};
    path_ = path_in(arguments, "--run");
    for (const std::string& path : {path_, path_in(arguments, "--save")}) {
        if (file_exists(path)) throw Error(path + ": exists, and a run is a new game; name another file");
    }
    check_can_be_written(path_);
    naming_source(arguments.text("--game"),
                  [&] { recorder_.emplace(content.document, content.game, std::move(options)); });
}

std::string RunFile::write(const engine::Engine& engine) const {
    const std::optional<std::string> run = recorder_->seal(engine);
    if (!run) return "The run did not reach its finish, so " + path_ + " is not written.";
    replace_file(path_, *run, FileAccess::everyone);
    return "The run is sealed in " + path_ + ".";
}

}  // namespace reality::game
