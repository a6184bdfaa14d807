#include "run/agents/agent_settings.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>

#include "base/credentials/credentials.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/kernel_files.hpp"
#include "base/limits.hpp"
#include "base/process/inner_programs.hpp"
#include "base/random.hpp"
#include "base/shell_words.hpp"
#include "base/text.hpp"
#include "launcher/plan/home_list.hpp"
#include "policy/layers/layer.hpp"
#include "policy/layers/locks.hpp"
#include "policy/pasted_url.hpp"
#include "policy/shell/shell_line.hpp"
#include "run/agents/settings_tree.hpp"

namespace postern::run {

struct AgentSettings::File {
    policy::AgentFile source;
    std::filesystem::path real;
    std::vector<std::string> keys;  // that lead to its servers
    boost::json::value tree;
    bool is_users = false;
    bool is_changed = false;
};

namespace {

namespace json = boost::json;

// Null if there is none.
template <typename Tree>
auto* object_at(Tree& tree, std::span<const std::string> keys) {
    auto* object = tree.if_object();
    for (const auto& key : keys) {
        auto* member = object ? object->if_contains(key) : nullptr;
        object = member ? member->if_object() : nullptr;
    }
    return object;
}

std::string text_at(const json::object& object, std::string_view key) {
    const auto* value = object.if_contains(key);
    return value && value->is_string() ? std::string(value->get_string()) : "";
}

std::string url_of(const json::object& server) {
    return server.contains("httpUrl") ? text_at(server, "httpUrl") : text_at(server, "url");
}

std::vector<std::string> with_workspace(std::vector<std::string> keys, const policy::Site& site) {
    std::ranges::replace(keys, std::string("{workspace}"), site.workspace.native());
    return keys;
}

// Nothing if it is missing.
std::optional<std::string> read_regular_file(const std::filesystem::path& real) {
    const Fd file = open_without_links(real, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (!file && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
    struct stat status{};
    if (!file || ::fstat(file.get(), &status) != 0) throw_errno("it cannot be opened");
    if (!S_ISREG(status.st_mode)) throw Error("it is not a regular file");
    return read_all(file.get(), limits::agent_settings_bytes, "it");
}

// Gives what `server` says to run, and has it run postern instead.
McpServer take_over(json::object& server, std::vector<std::string> id) {
    McpServer taken{std::move(id)};
    const auto add_word = [&](const json::value& word) {
        if (word.is_string()) taken.command.emplace_back(word.get_string());
    };
    for (const auto* key : {"command", "args"}) {
        const auto* words = server.if_contains(key);
        if (words && words->is_array()) std::ranges::for_each(words->get_array(), add_word);
        if (words) add_word(*words);
    }
    for (const auto* key : {"env", "environment"}) {
        if (const auto* variables = server.if_contains(key); variables && variables->is_object())
            for (const auto& variable : variables->get_object())
                taken.environment[variable.key()] = variable.value().is_string()
                                                        ? std::string(variable.value().get_string())
                                                        : json::serialize(variable.value());
        server.erase(key);
    }
    if (server["command"].is_array()) {
        server["command"] = json::array{inner_program::server, taken.id[0], taken.id[1]};
    } else {
        server["command"] = inner_program::server;
        server["args"] = json::array{taken.id[0], taken.id[1]};
    }
    return taken;
}

// One remote server of the user's own.
class RemoteServer {
public:
    RemoteServer(policy::Policy& policy, const policy::AgentFile& source, std::string name,
                 policy::Destination destination)
        : policy_(&policy), source_(&source), name_(std::move(name)), destination_(std::move(destination)) {}

    // Throws Error if a lock stands against it.
    void allow(const std::filesystem::path& home) const {
        const policy::Policy wanted{.allow = {policy::Rule::of(destination_, origin())}};
        for (const auto& lock : policy_->locks) policy::check_within_lock(lock, wanted, home);
        policy_->allow.push_back(wanted.allow.front());
    }

    void bind_tokens(json::object& server) const {
        bind_variable(text_at(server, "bearer_token_env_var"), "authorization");
        for (auto& [key, headers] : server) {
            if (!key.ends_with("headers") || !headers.is_object()) continue;
            for (auto& [header, value] : headers.get_object()) {
                if (value.is_string() && key == "env_http_headers")
                    bind_variable(std::string(value.get_string()), header);
                if (value.is_string() && key != "env_http_headers") bind_header(header, value.get_string());
            }
        }
    }

private:
    policy::Source origin() const { return {policy::Source::Kind::file, source_->path.native()}; }

    void bind_header(std::string_view header, json::string& value) const {
        const auto scheme = std::string(leading_scheme(value));
        const auto given = std::string(value).substr(scheme.size());
        const auto& forms = source_->variable_forms;
        auto name = variable_named_by(given);
        if (name.empty()) {
            if (given.find_first_of("${") != std::string::npos || !is_token(header, given)) return;
            name =
                "POSTERN_MCP_" + sha256_hex(fmt::format("{} {} {}", name_, destination_.text(), header)).substr(0, 8);
            checked(::setenv(name.c_str(), given.c_str(), 1), "cannot set a variable");
        }
        if (!bind_variable(name, header)) return;
        // Runs may share the agent's own copy, but not their placeholders. The filter masks a real value.
        const bool refers = !source_->own_copy.empty() && !forms.empty();
        value =
            scheme + (refers ? boost::replace_first_copy(forms.front(), "NAME", name) : current_environment().at(name));
    }

    // Empty unless all of `text` refers to a variable that is set.
    std::string variable_named_by(const std::string& text) const {
        for (const auto& [name, value] : current_environment())
            if (expand_variables(text, source_->variable_forms, {{name, "\n"}}) == "\n") return name;
        return {};
    }

    static bool is_token(std::string_view header, std::string_view value) {
        return value.size() >= limits::shortest_secret &&
               (is_credential_header(header) || looks_like_credential(header, value));
    }

    // What the policy says of a variable comes first. Returns whether it was bound here.
    bool bind_variable(const std::string& name, std::string_view header) const {
        const char* value = std::getenv(name.c_str());
        const policy::SecretOrigin from = policy::FromVariable{name};
        if (!value || !is_token(header, value) ||
            std::ranges::count(policy_->secrets, name, &policy::SecretSpec::name) > 0 ||
            std::ranges::count(policy_->secrets, from, &policy::SecretSpec::from) > 0 ||
            std::ranges::count(policy_->withheld_secrets, from, &policy::Sourced<policy::SecretOrigin>::value) > 0)
            return false;
        policy_->secrets.push_back({.name = name,
                                    .from = from,
                                    .hosts = {policy::HostPattern::of(destination_)},
                                    .places = {policy::SecretPlace::parse("header:" + std::string(header))},
                                    .source = origin()});
        return true;
    }

    policy::Policy* policy_;
    const policy::AgentFile* source_;
    std::string name_;
    policy::Destination destination_;
};

// Without the agent's own folder, in which its preset protects settings and scripts.
WritablePlaces places_of_commands(const policy::Policy& policy, const policy::Site& site) {
    auto written = policy::values_of(policy.files.write);
    std::ranges::copy(policy::values_of(policy.requests.write), std::back_inserter(written));
    return {site.workspace, site.folders, written};
}

// The first file in `line` that must not be run outside the fence, if any. Of those in the agent's folder, only a
// protected shell script may: other languages load modules from beside it.
std::filesystem::path writable_file_in(const std::string& line, const policy::Policy& policy,
                                       const policy::Site& site) {
    const auto paths = paths_in_line(line, site.folders.home);
    const auto found = std::ranges::find_if(paths, [&](const std::filesystem::path& path) {
        const bool is_protected =
            path.extension() == ".sh" &&
            std::ranges::count(policy.files.protect, path, &policy::PathList::value_type::value) > 0;
        std::error_code ignored;
        const bool is_whole_line =
            path.native().find(' ') != std::string::npos && !std::filesystem::exists(path, ignored);
        return !is_whole_line &&
               (is_protected ? places_of_commands(policy, site) : site.writable_places(policy)).reach(path);
    });
    return found == paths.end() ? std::filesystem::path() : *found;
}

std::string without_credentials_in(const std::filesystem::path& path, const json::value& tree,
                                   const secrets::SettingsFilter& filter) {
    const auto text = settings_tree_text(path, tree);
    const auto format = path.extension() == ".toml" ? secrets::Format::toml : secrets::Format::json;
    return filter.copy_of(text, format, secrets::read_settings(format, text));
}

// Follows no link, since a fenced agent can write the folder.
void replace_own_file(const std::filesystem::path& path, std::string_view text) {
    const auto problem = "cannot write " + path.native();
    const Fd folder = open_without_links(path.parent_path(), O_PATH | O_DIRECTORY);
    const auto draft = ".postern-" + sha256_hex(random_bytes(16)).substr(0, 12);
    const Fd file(
        checked(::openat(folder.get(), draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), problem));
    try {
        write_all(file.get(), text, path.native());
        checked(::renameat(folder.get(), draft.c_str(), folder.get(), path.filename().c_str()), problem);
    } catch (const Error&) {
        ::unlinkat(folder.get(), draft.c_str(), 0);
        throw;
    }
}

// The agent writes this file too, so all else in it stays. A link leads to the user's file, which is covered.
void copy_servers(const std::filesystem::path& own, std::span<const std::string> keys, const json::object* servers) {
    if (std::filesystem::is_symlink(own)) return;
    json::value tree;
    try {
        tree = parse_settings_tree(own, read_regular_file(own).value_or(""));
    } catch (const Error&) {
        return;  // the agent itself says what is wrong with it
    }
    const auto* before = object_at(tree, keys);
    if ((before ? *before : json::object()) == (servers ? *servers : json::object())) return;
    auto* place = &tree;
    for (const auto& key : keys) place = &(place->is_object() ? place->get_object() : place->emplace_object())[key];
    *place = servers ? *servers : json::object();
    replace_own_file(own, settings_tree_text(own, tree));
}

}  // namespace

AgentSettings::AgentSettings(const policy::Policy& policy, const policy::Site& site, const WritablePlaces& places) {
    for (std::size_t number = 0; const auto& source : policy.agent_preset.files) {
        const auto keys = with_workspace(source.servers, site);
        const auto id = std::to_string(number++);
        if (source.path.is_absolute()) {
            read({source, places.resolve_unless_redirected(source.path), keys, {}, true}, id);
            continue;
        }
        for (auto folder = site.workspace; folder != site.folders.home && folder.has_relative_path();
             folder = folder.parent_path())
            if (std::error_code missing; std::filesystem::exists(folder / source.path, missing))
                read({source, policy::with_links_resolved(folder / source.path), keys}, id + ':' + folder.native());
    }
    for (const auto& file : files_)
        hooks_.add(file.tree, is_out_of_reach(file, policy, site), policy, places, site.folders.home);
}

// A variable may have moved the agent's folder into the workspace.
bool AgentSettings::is_out_of_reach(const File& file, const policy::Policy& policy, const policy::Site& site) {
    return file.is_users && !places_of_commands(policy, site).reach(file.source.path);
}

AgentSettings::AgentSettings(AgentSettings&& other) noexcept = default;
AgentSettings::~AgentSettings() = default;

void AgentSettings::read(File file, const std::string& id) {
    const auto& source = file.source;
    try {
        file.tree = parse_settings_tree(source.path, read_regular_file(file.real).value_or(""));
    } catch (const Error& error) {
        // The agent might make sense of it, and then start a server in its own fence.
        notes_ += fmt::format("; the agent finds {} empty, because {}", file.real.native(), error.what());
        file.tree = json::object();
        file.is_changed = std::filesystem::is_regular_file(file.real);
    }
    if (const auto unset = std::span(source.unset); !unset.empty())
        if (auto* holder = object_at(file.tree, unset.first(unset.size() - 1)))
            file.is_changed = holder->erase(unset.back()) > 0 || file.is_changed;
    if (auto* servers = file.keys.empty() ? nullptr : object_at(file.tree, file.keys)) {
        for (auto& [name, server] : *servers) {
            if (!server.is_object() || !server.get_object().contains("command")) continue;
            auto& taken = servers_.emplace_back(take_over(server.get_object(), {name, id}));
            taken.variable_forms = source.variable_forms;
            taken.is_users = file.is_users;
            file.is_changed = true;
        }
    }
    files_.push_back(std::move(file));
}

std::vector<std::string> AgentSettings::remote_names() const {
    std::vector<std::string> names;
    for (const auto& file : files_)
        if (const auto* servers = file.keys.empty() ? nullptr : object_at(file.tree, file.keys))
            for (const auto& [name, server] : *servers)
                if (server.is_object() && !url_of(server.get_object()).empty()) names.emplace_back(name);
    // A stdio server's entry must not reach the agent under a second use of its name.
    for (const auto& server : servers_) std::erase(names, server.id.front());
    return names;
}

void AgentSettings::admit_remote_servers(policy::Policy& policy) {
    for (auto& file : files_) {
        auto* servers = file.keys.empty() || !file.is_users ? nullptr : object_at(file.tree, file.keys);
        if (!servers) continue;
        for (auto& [name, value] : *servers) {
            auto* server = value.if_object();
            if (!server || (server->contains("enabled") && server->at("enabled") == false)) continue;
            const auto text = expand_variables(url_of(*server), file.source.variable_forms, current_environment());
            const auto url = policy::PastedUrl::split(text);
            const auto destination = policy::Destination::parse(url.authority, url.usual_port());
            if (!url.is_web() || !destination || destination->host.address() || destination->host.text() == "localhost")
                continue;
            try {
                const RemoteServer remote(policy, file.source, name, *destination);
                remote.allow(UserFolders::from_environment().home);
                remote.bind_tokens(*server);
                file.is_changed = true;
            } catch (const Error& error) {
                notes_ += fmt::format("; the MCP server {} is not allowed: {}", std::string(name), error.what());
            }
        }
    }
}

void AgentSettings::admit_key_helpers(policy::Policy& policy, const policy::Site& site) {
    constexpr std::chrono::minutes as_often_as_the_agent{5};
    const launcher::Homes homes(site.folders.home);
    for (const auto key : launcher::HomeList(homes, false).words("key helpers")) {
        for (auto& file : files_) {
            const auto line = text_at(file.tree.as_object(), key);
            if (line.empty() || !file.is_users) continue;
            // The key goes where one that stood in this file would.
            const auto like = std::ranges::find(policy.secrets, file.source.path,
                                                [](const auto& secret) { return policy::file_of(secret.from); });
            if (like == policy.secrets.end() || !policy::read_shell_line(line)) {
                notes_ +=
                    fmt::format("; {} runs in the fence, so it may give no key: set the key's variable instead", key);
                continue;
            }
            const auto writable =
                is_out_of_reach(file, policy, site) ? writable_file_in(line, policy, site) : file.real;
            if (!writable.empty()) {
                notes_ += fmt::format(
                    "; {} runs in the fence, so it may give no key: move {} to where no command can "
                    "write, such as ~/bin",
                    key, printable(writable.native()));
                continue;
            }
            auto secret = *like;
            secret.name = "POSTERN_AGENT_KEY";
            secret.from = policy::FromCommand{{"sh", "-c", "eval " + shell_word(line)}};  // its files are checked above
            secret.optional = false;
            secret.refresh = as_often_as_the_agent;
            file.tree.as_object()[key] = "printenv " + secret.name;
            file.is_changed = true;
            policy.secrets.push_back(std::move(secret));
            return;
        }
    }
}

void AgentSettings::complete(launcher::FenceSpec& spec, const launcher::FilePlan& plan,
                             const secrets::SettingsFilter& filter) const {
    for (const auto& file : files_) {
        // In a folder that the user has moved, the two are one file, which must stay as it is.
        const bool is_own_copy = file.source.own_copy == file.source.path;
        if (file.is_changed && plan.can_read(file.real))
            spec.files.push_back(
                {file.real, without_credentials_in(file.source.path, file.tree, filter), {}, is_own_copy});
        if (file.source.own_copy.empty() || is_own_copy) continue;
        const auto* servers = object_at(file.tree, file.keys);
        const auto masked =
            servers ? json::parse(without_credentials_in("servers.json", *servers, filter)) : json::value();
        copy_servers(plan.places().resolve_unless_redirected(file.source.own_copy.parent_path()) /
                         file.source.own_copy.filename(),
                     file.keys, masked.if_object());
    }
}

}  // namespace postern::run
