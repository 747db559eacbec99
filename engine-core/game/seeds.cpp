#include "reality/engine-core/game/seeds.hpp"

#include <algorithm>

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/engine-core/game/remix.hpp"
#include "reality/engine-core/game/variant.hpp"
#include "reality/engine-core/play/random.hpp"

namespace reality::engine {
namespace {

constexpr std::string_view seed_symbols = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
constexpr std::size_t seed_length = 7;
constexpr std::size_t catalogue_max = 10'000;
constexpr std::size_t tried_values_max = 100'000;

std::string with_check_symbol(std::string symbols) {
    std::size_t sum = 0;
    for (std::size_t place = 0; place < seed_length; ++place)
        sum += (2 * place + 1) * seed_symbols.find(symbols[place]);
    symbols += seed_symbols[sum % seed_symbols.size()];
    return "WS-" + symbols.insert(4, "-");
}

class WorldDrawing {
public:
    WorldDrawing(const Game& game, std::string seed, const Field& mode)
        : game_(game), remix_(game.remix, "remix"), seed_(std::move(seed)), mode_(mode) {}

    JsonObject draw() {
        const std::vector<std::string> varying = read_ids(mode_["dimensions"]);
        std::vector<Dimension> decorative;
        for (const Field& field : remix_["dimensions"].items()) {
            const std::string& id = field["id"].string();
            if (lists(varying, id)) {
                Dimension dimension{id, values_of_dimension(game_, remix_, field)};
                if (dimension.values.empty()) field.fail("has no value left");
                (field["logical"].boolean_or(true) ? logical_ : decorative).push_back(std::move(dimension));
            } else {
                assignments_.set(id, assignment_of(field, field["story"]));
            }
        }
        if (!(mode_["strategy"].string() == "catalogue" ? draw_from_catalogue(varying) : draw_from(0)))
            mode_.fail("has no world that keeps the constraints");
        for (const auto& [id, values] : decorative)
            assignments_.set(id, values[pick(values.size(), id, "cosmetic")]);
        return assignments_;
    }

private:
    struct Dimension {
        std::string id;
        JsonArray values;
    };

    std::size_t pick(std::uint64_t count, const std::string& label, std::string_view stream = "logic") const {
        constexpr std::uint64_t outputs = std::uint64_t{1} << 32;
        Generator generator(seed_ + "|remix|" + label, stream);
        std::uint64_t output = generator.next();
        while (output >= outputs - outputs % count) output = generator.next();
        return static_cast<std::size_t>(output % count);
    }

    bool keeps_constraints() const { return !broken_constraint(game_, remix_, assignments_); }

    /// The last dimension varies fastest.
    void assign_combination(std::size_t number) {
        std::for_each(logical_.rbegin(), logical_.rend(), [&](const Dimension& dimension) {
            assignments_.set(dimension.id, dimension.values[number % dimension.values.size()]);
            number /= dimension.values.size();
        });
    }

    bool draw_from_catalogue(const std::vector<std::string>& order) {
        std::ranges::sort(logical_, {},
                          [&](const Dimension& dimension) { return std::ranges::find(order, dimension.id); });
        std::uint64_t combinations = 1;
        for (const Dimension& dimension : logical_) {
            combinations *= dimension.values.size();
            if (combinations > catalogue_max)
                mode_.fail("a catalogue holds at most " + std::to_string(catalogue_max) + " worlds");
        }
        std::vector<std::size_t> catalogue;
        for (std::size_t number = 0; number < combinations; ++number) {
            assign_combination(number);
            if (keeps_constraints()) catalogue.push_back(number);
        }
        if (!catalogue.empty())
            assign_combination(catalogue[pick(catalogue.size(), "catalogue:" + mode_["id"].string())]);
        return !catalogue.empty();
    }

    bool draw_from(std::size_t place) {
        if (place == logical_.size()) return keeps_constraints();
        const auto& [id, values] = logical_[place];
        JsonArray allowed;
        for (const Json& value : values) {
            if (++tried_ > tried_values_max || place > 256)
                mode_.fail("its constraints leave no world that can be found in time");
            assignments_.set(id, value);
            if (keeps_constraints()) allowed.push_back(value);
        }
        const std::size_t first = allowed.empty() ? 0 : pick(allowed.size(), id);
        for (std::size_t offset = 0; offset < allowed.size(); ++offset) {
            assignments_.set(id, allowed[(first + offset) % allowed.size()]);
            if (draw_from(place + 1)) return true;
        }
        assignments_.erase(id);
        return false;
    }

    const Game& game_;
    Field remix_;
    std::string seed_;
    const Field& mode_;
    std::vector<Dimension> logical_;
    JsonObject assignments_;
    std::size_t tried_ = 0;
};

}  // namespace

std::string seed_from_bytes(std::string_view bytes) {
    std::uint64_t bits = 0;
    for (const char byte : bytes.substr(0, seed_bytes - 1))
        bits = bits << 8 | static_cast<unsigned char>(byte);
    bits = bits << 3 | (static_cast<unsigned char>(bytes.at(seed_bytes - 1)) & 7U);
    std::string symbols(seed_length, '0');
    for (auto symbol = symbols.rbegin(); symbol != symbols.rend(); ++symbol, bits >>= 5)
        *symbol = seed_symbols[bits & 31];
    return with_check_symbol(symbols);
}

std::string normal_seed(std::string_view typed) {
    std::string symbols = to_upper(trim(typed));
    if (symbols == "STORY") return "story";
    std::erase_if(symbols, [](char c) { return c == ' ' || c == '-'; });
    if (symbols.size() > seed_length + 1 && symbols.starts_with("WS")) symbols.erase(0, 2);
    std::ranges::replace_if(
        symbols, [](char c) { return c == 'I' || c == 'L'; }, '1');
    std::ranges::replace(symbols, 'O', '0');
    if (symbols.size() != seed_length + 1 || symbols.find_first_not_of(seed_symbols) != std::string::npos)
        throw Error(in_quotes(typed) + " is not a seed such as WS-2F3F-AFA8");
    std::string seed = with_check_symbol(symbols.substr(0, seed_length));
    if (seed.back() != symbols.back())
        throw Error("seed " + in_quotes(typed) + " is mistyped: its last symbol does not fit the others");
    return seed;
}

Json world_of_seed(const Game& game, std::string_view seed, std::optional<std::string> mode) {
    const std::string code = normal_seed(seed);
    Json variant = story_variant(game);
    if (code == "story" || mode == "story") return variant;
    if (game.remix.is_null()) throw Error("the game has no remix, and so no world but the story");
    for (const Field& offered : Field(game.remix, "remix")["modes"].items()) {
        const std::string& id = read_id(offered["id"]);
        if (id != mode.value_or(id) || id == "story") continue;
        JsonObject& members = variant.as_object();
        members.set("seed", code);
        members.set("mode", id);
        members.set("assignments", WorldDrawing(game, code, offered).draw());
        members.set("hash", variant_hash(variant));
        return variant;
    }
    throw Error("the game has no mode " + (mode ? in_quotes(*mode) : "but the story"));
}

}  // namespace reality::engine
