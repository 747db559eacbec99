#include "reality/bridge/program/data_commands.hpp"

namespace reality {

std::vector<Command> data_commands() {
    return {};
}
std::vector<Option> data_start_options() {
    return {};
}
std::vector<std::string> prepare_data(const Arguments&, Database&) {
    return {};
}

}  // namespace reality
