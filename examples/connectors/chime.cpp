// A source on the C++ kit: a clock that chimes once in every period, however often it is restarted.
//
//   "clock": {"type": "program", "command": ["./chime"], "options": {"everySeconds": 3600},
//             "rules": [{"kind": "chime", "to": "everyone", "signal": "hook.bell"}]}

#include "reality/codec/system/system.hpp"
#include "reality/connectors/kit/source.hpp"

namespace {

void chime(reality::Source& source) {
    source.options().allow_only({"everySeconds"});
    const std::int64_t period_ms = source.options()["everySeconds"].integer(1, 86'400) * 1000;

    std::int64_t last_chime_ms = source.checkpoint().integer().value_or(0);
    do {
        const std::int64_t due_ms = reality::wall_clock_ms() / period_ms * period_ms;
        if (due_ms > last_chime_ms) {
            source.hand_over({.id = std::to_string(due_ms), .kind = "chime"}, due_ms);
            last_chime_ms = due_ms;
        }
    } while (source.pause(250));
}

}  // namespace

int main(int argc, char** argv) {
    return reality::run_program(reality::source_command("chime", "Chime once in every period", chime), argc,
                                argv);
}
