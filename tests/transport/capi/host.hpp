#pragma once

#include "reality/codec/json/write.hpp"
#include "reality/tests/support/bridge.hpp"
#include "reality/tests/support/test.hpp"

#include "reality.h"

namespace reality::test {

using ClientHandle = std::unique_ptr<reality_client, decltype(&reality_client_destroy)>;

inline ClientHandle owned(reality_client* client) {
    INFO(reality_last_error());
    REQUIRE(client);
    return {client, reality_client_destroy};
}

inline std::string link_text(const std::string& bridge_url, const PairedPlayer& player) {
    return compact_json(
        JsonObject{{"bridge", bridge_url}, {"playerId", player.id}, {"capability", player.capability}});
}

/// Updates the client until `condition` holds of its progress.
inline void update_until(const ClientHandle& client,
                         const std::function<bool(const reality_progress&)>& condition) {
    REQUIRE(eventually([&] {
        if (reality_client_update(client.get()) != REALITY_OK) throw Error(reality_last_error());
        const reality_progress progress = *reality_client_progress(client.get());
        return condition(progress);
    }));
}

inline void update_until_save_begins(const ClientHandle& client) {
    update_until(client, [&](const auto&) { return reality_client_begin_save(client.get()) == 1; });
}

}  // namespace reality::test
