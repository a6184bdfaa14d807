#include "policy/loading/base_layers.hpp"

#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/layers/policy_file.hpp"
#include "policy/layers/project.hpp"
#include "policy/loading/surroundings.hpp"

namespace postern::policy {
namespace {

constexpr std::string_view usual_config_folder = ".config/postern";

// By the password database, which no variable changes.
std::optional<std::filesystem::path> account_home() {
    const passwd* account = ::getpwuid(::getuid());
    if (!account || *account->pw_dir != '/') return {};
    return account->pw_dir;
}

const Lock* lock_on_options(std::span<const Layer> layers) {
    for (const auto& layer : layers) {
        for (const auto& lock : layer.settings.locks) {
            if (!lock.options) return &lock;
        }
    }
    return nullptr;
}

Layer locks_and_deny_rules(Layer layer) {
    Layer kept;
    kept.settings.deny = std::move(layer.settings.deny);
    kept.settings.locks = std::move(layer.settings.locks);
    kept.settings.policy_files = std::move(layer.settings.policy_files);
    for (auto& entry : layer.commands) {
        kept.commands.push_back({std::move(entry.words), entry.source, locks_and_deny_rules(std::move(entry.layer))});
    }
    return kept;
}

// Empty if there is no such file.
Layer layer_if_present(const std::filesystem::path& file, const PathBase& base, std::span<const std::string> given) {
    refuse_misnamed(file, given);
    const auto text = read_policy_if_present(file);
    return text ? layer_of_file(file, *text, file, base) : Layer{};
}

// A service's account often has a home that is missing or closed to it.
Layer account_layer(const std::filesystem::path& in_use, const PathBase& base, std::span<const std::string> given) {
    const auto home = account_home();
    if (!home) return {};
    const auto file = *home / usual_config_folder / "policy.yaml";
    if (file == in_use || ::access(file.parent_path().c_str(), X_OK) != 0 || is_same_file(file, in_use)) return {};
    return locks_and_deny_rules(layer_if_present(file, {*home, base.folder}, given));
}

}  // namespace

Layer layer_of_file(const std::filesystem::path& file, std::string_view text, const std::string& name,
                    const PathBase& base) {
    auto layer = parse_policy(text, name, base);
    layer.settings.policy_files.push_back(file);
    return layer;
}

bool is_same_file(const std::filesystem::path& one, const std::filesystem::path& other) {
    std::error_code ignored;
    return std::filesystem::equivalent(one, other, ignored);
}

std::vector<Layer> base_layers(const UserFolders& folders, const PathBase& base, std::span<const std::string> given) {
    const auto file = folders.config / "policy.yaml";
    std::vector<Layer> layers;
    layers.push_back(layer_if_present("/etc/postern/policy.yaml", base, given));
    layers.push_back(account_layer(file, base, given));
    auto users = layer_if_present(file, base, given);
    if (users.settings.policy_files.empty()) return layers;
    // It would be --policy by another name.
    if (const Lock* lock = lock_on_options(std::span(layers).last(1))) {
        throw Error(
            printable(fmt::format("{} cannot be used: the lock at {} has options: false, so HOME and "
                                  "XDG_CONFIG_HOME cannot choose another policy",
                                  file.native(), lock->source)));
    }
    refuse_planted_folder(layers, folders.config, usual_config_folder, base.folder);
    layers.push_back(std::move(users));
    return layers;
}

void refuse_planted_folder(std::span<const Layer> lower, const std::filesystem::path& folder, std::string_view usual,
                           const std::filesystem::path& workspace) {
    const Lock* lock = lock_on_options(lower);
    const auto home = lock ? account_home() : std::nullopt;
    if (!lock || !home || is_same_file(folder, *home / usual)) return;
    PolicySurroundings account({{.home = *home, .cache = *home / ".cache/postern"}, workspace});
    for (const auto& layer : lower) account.note_writable(layer);
    if (!account.writable_places().reach(folder)) return;
    throw Error(
        printable(fmt::format("{} cannot be used: a command could have written it, and the lock at {} has "
                              "options: false; unset the HOME or XDG variable that leads there",
                              folder.native(), lock->source)));
}

}  // namespace postern::policy
