#include "reality/config/settings/directory.hpp"

#include <filesystem>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/platform/files.hpp"

namespace reality::config {
namespace {

std::string staged_name(std::string_view name) {
    return std::string(name) + ".new";
}

// Commands hand what root wrote to the directory's owner, but they look only inside the directory.
void hand_linked_file_to_owner(const std::string& path, const std::string& folder) {
    const std::string target = native_file_system().target_of(path);
    struct stat owner {};
    if (target == path || ::geteuid() != 0 || ::stat(folder.c_str(), &owner) != 0) return;
    const Descriptor opened = Descriptor::open(target, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    struct stat file {};
    if (::fstat(opened.number(), &file) == 0 && file.st_nlink == 1 && file.st_uid != owner.st_uid &&
        ::fchown(opened.number(), owner.st_uid, owner.st_gid) != 0)
        fail_on_file(target, "hand over");
}

}  // namespace

Directory::Directory(const std::string& path)
    : path_(std::filesystem::absolute(path.empty() ? "." : path).lexically_normal()) {
    if (path_.size() > 1 && path_.ends_with('/')) path_.pop_back();
}

std::string Directory::file(std::string_view name) const {
    return std::filesystem::path(path_) / name;
}

bool Directory::has(std::string_view name) const {
    std::error_code unreadable;
    return std::filesystem::exists(file(name), unreadable) || unreadable;
}

Json Directory::read_document() const {
    if (!has(config_name))
        throw Error(file(config_name) +
                    ": no such file; make it with `reality-bridge init`, or name its folder with --dir");
    return read_json_file(file(config_name), config_bytes_max);
}

Settings Directory::read_settings() const {
    const Json document = read_document();
    return naming_source(file(config_name), [&] { return config::read_settings(document); });
}

Json Directory::edited_document(const std::function<void(Settings&)>& edit) const {
    Settings settings = read_settings();
    const Json before = settings_json(settings);
    edit(settings);
    const Json after = settings_json(settings);
    Json document = read_document();
    for (const auto& [key, value] : after.as_object()) {
        if (exact_json(value) != exact_json(before[key])) document.as_object().set(key, value);
    }
    for (const auto& [key, value] : before.as_object()) {
        if (!after.find(key)) document.as_object().erase(key);
    }
    return document;
}

SigningKey Directory::read_root_key(const Settings& settings) const {
    if (const auto staged = staged_root_key(settings)) return config::read_root_key(*staged);
    // The oldest directories keep the key in config.json.
    std::string text =
        has(root_key_name) ? "" : std::string(read_document()["biscuitRoot"]["privateKey"].text());
    if (text.empty()) text = read_secret_file(file(root_key_name));
    return naming_source(file(root_key_name), [&] {
        SigningKey key = config::read_root_key(text);
        if (key.public_key() != settings.root_public_key)
            throw Error("is not the key of biscuitRoot in config.json; copy the one that was made with it");
        return key;
    });
}

std::string Directory::read_admin_token() const {
    if (const auto staged = staged_secret(admin_token_name); staged && is_staged_admin_token(*staged))
        return *staged;
    return read_secret_file(file(admin_token_name));
}

void Directory::write_document(const Json& document) const {
    check_size(document);
    write_secret(config_name, exact_json(document, 1));
}

void Directory::check_size(const Json& document) const {
    if (exact_json(document, 1).size() < config_bytes_max) return;
    throw Error(
        file(config_name) + ": would be larger than the limit of " + std::to_string(config_bytes_max) +
        " bytes; it holds the manifest, the connectors, and a demo webhook for each source unless init "
        "has --no-demo-webhooks");
}

void Directory::write_secret(std::string_view name, std::string_view text) const {
    std::error_code failure;
    if (std::filesystem::create_directories(path_, failure)) native_file_system().sync_folder_of(path_);
    if (failure) throw Error(path_ + ": cannot create: " + failure.message());
    replace_file(file(name), std::string(text) + "\n", FileAccess::owner_only);
    hand_linked_file_to_owner(file(name), path_);
}

void Directory::stage_secret(std::string_view name, std::string_view text) const {
    write_secret(staged_name(name), text);
}

void Directory::discard_staged_secret(std::string_view name) const {
    native_file_system().remove(file(staged_name(name)));
}

void Directory::install_staged_secrets(const Settings& settings) const {
    const auto install = [&](std::string_view name, const std::string& text) {
        write_secret(name, text);
        discard_staged_secret(name);
    };
    if (const auto key = staged_root_key(settings)) install(root_key_name, *key);
    const auto token = staged_secret(admin_token_name);
    if (token && sha256_hex(*token) == settings.admin_token_hash) install(admin_token_name, *token);
}

bool Directory::is_staged_admin_token(std::string_view token) const {
    const auto staged = staged_secret(admin_token_name);
    return staged && equals_in_constant_time(sha256(*staged), sha256(token)) &&
           read_document()["adminTokenHash"] == sha256_hex(token);
}

std::optional<std::string> Directory::staged_secret(std::string_view name) const {
    // One read, since the daemon may install the file at any moment.
    const auto text = native_file_system().read(file(staged_name(name)), 65536);
    return text ? std::optional<std::string>(trim(*text)) : std::nullopt;
}

std::optional<std::string> Directory::staged_root_key(const Settings& settings) const {
    const auto text = staged_secret(root_key_name);
    if (!text) return std::nullopt;
    const SigningKey key =
        naming_source(file(staged_name(root_key_name)), [&] { return config::read_root_key(*text); });
    return key.public_key() == settings.root_public_key ? text : std::nullopt;
}

}  // namespace reality::config
