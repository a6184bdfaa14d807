#include "policy/import/settings.hpp"

#include <boost/json/stream_parser.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

#include "base/credentials/credentials.hpp"
#include "base/text.hpp"
#include "policy/import/json_setting.hpp"
#include "policy/import/request_rules.hpp"
#include "policy/layers/yaml_tree.hpp"

namespace postern::policy {
namespace {

using Access = ImportDraft::Access;

class SettingsImporter {
public:
    explicit SettingsImporter(const SettingsFile& file) : file_(file) {}

    ImportDraft read(const JsonSetting& root) {
        const auto has = [&](std::string_view key) { return !root.member(key).value.is_null(); };
        if (has("network") || has("filesystem") || has("credentials")) {
            draft_.make_workspace_read_only();  // sandbox-runtime lets nothing be written unless it is listed
            read_sandbox(root);
        } else if (has("sandbox") || has("permissions")) {
            read_members(root, {{"sandbox", [&](const auto& setting) { read_sandbox(setting); }},
                                {"permissions", [&](const auto& setting) { read_permissions(setting); }}});
        } else {
            throw Error("it has none of the keys network, filesystem, sandbox and permissions");
        }
        return std::move(draft_);
    }

private:
    using Reader = std::function<void(const JsonSetting&)>;

    void read_members(const JsonSetting& object, const std::map<std::string_view, Reader>& readers) {
        if (object.value.is_null()) return;
        if (!object.value.is_object()) throw Error(printable(object.name) + " should be an object");
        for (const auto& entry : object.value.get_object()) {
            const auto setting = object.member(entry.key());
            if (const auto reader = readers.find(entry.key()); reader != readers.end()) {
                reader->second(setting);
            } else if (setting.name != "$schema" && setting.name != "sandbox.enabled") {
                draft_.skip(setting.name, "postern has no such setting");
            }
        }
    }

    Reader hosts(Purpose purpose) {
        return [this, purpose](const JsonSetting& list) {
            for (const auto& text : list.texts()) draft_.add_host(purpose, list.name, text);
        };
    }

    Reader paths(Access access) {
        return [this, access](const JsonSetting& list) {
            for (const auto& text : list.texts("path")) draft_.add_path(access, list.name, from_settings_folder(text));
        };
    }

    Reader requests(RequestList kind) {
        return [this, kind](const JsonSetting& list) { import_request_rules(list, kind, draft_); };
    }

    template <typename Read>
    static Reader each(Read read) {
        return [read](const JsonSetting& list) { std::ranges::for_each(list.items(), read); };
    }

    std::string from_settings_folder(const std::string& path) const {
        if (path.starts_with("//")) return path.substr(1);
        return file_.is_claude_users && !path.starts_with('/') && !path.starts_with('~') ? "~/.claude/" + path : path;
    }

    void read_sandbox(const JsonSetting& sandbox) {
        const auto network = [&](const JsonSetting& setting) {
            const auto sockets = [&](const JsonSetting& list) {
                draft_.skip(list.name, "it does nothing on Linux; list under allow_sockets any that you need");
            };
            read_members(setting, {{"allowedDomains", hosts(Purpose::allow)},
                                   {"deniedDomains", hosts(Purpose::deny)},
                                   {"deniedResolvedAddresses", hosts(Purpose::deny)},
                                   {"allowUnixSockets", sockets},
                                   {"allowRead", requests(RequestList::allow_reads)},
                                   {"allowWrite", requests(RequestList::allow_all)},
                                   {"denyRead", requests(RequestList::deny_all)},
                                   {"denyWrite", requests(RequestList::deny_writes)},
                                   {"askRead", requests(RequestList::deny_all)},
                                   {"askWrite", requests(RequestList::deny_writes)}});
        };
        const auto filesystem = [&](const JsonSetting& setting) {
            read_members(setting, {{"allowWrite", paths(Access::write)},
                                   {"denyWrite", paths(Access::protect)},
                                   {"denyRead", paths(Access::hide)},
                                   {"allowRead", paths(Access::show)}});
        };
        const auto credentials = [&](const JsonSetting& setting) {
            read_members(setting, {{"envVars", each([&](const auto& entry) { read_variable(entry); })},
                                   {"files", each([&](const auto& entry) { read_credential_file(entry); })}});
        };
        read_members(sandbox, {{"network", network}, {"filesystem", filesystem}, {"credentials", credentials}});
    }

    // Whether it was asked for and could be carried over. `obstacle` says why it cannot be, if it cannot.
    bool bind_secret(const JsonSetting& entry, const std::string& name, const std::string& keys,
                     std::string_view obstacle) {
        if (entry.member("mode").text() != "mask") return false;
        const auto setting = fmt::format("{} '{}'", entry.name, name);
        if (!entry.member("decode").value.is_null()) obstacle = "postern has no decode";
        if (file_.is_a_projects) obstacle = "a project's own settings cannot say where your secrets go";
        if (obstacle.empty()) return draft_.add_secret(setting, name, entry.member("injectHosts").texts(), keys);
        draft_.skip(setting, obstacle);
        return false;
    }

    void read_variable(const JsonSetting& entry) {
        const auto name = entry.member("name").text();
        const bool is_partial = !entry.member("extract").value.is_null();
        if (bind_secret(entry, name, "", is_partial ? "postern masks a variable's whole value" : "")) return;
        if (!is_credential_name(name)) {
            draft_.skip_restriction(fmt::format("{} '{}'", entry.name, name),
                                    "postern withholds only names that look like credentials");
        }
    }

    void read_credential_file(const JsonSetting& entry) {
        const auto path = from_settings_folder(entry.member("path").text());
        const auto pattern = entry.member("extract").text();
        const auto keys = fmt::format("    mask_file: {}\n    pattern: {}\n", yaml_value(path), yaml_value(pattern));
        const bool is_maskable = !pattern.empty() && !path.empty() && path.find_first_of("*$") == std::string::npos;
        if (!bind_secret(entry, path, keys, is_maskable ? "" : "postern masks one named file, by a pattern")) {
            draft_.add_path(Access::hide, entry.name, path);
        }
    }

    void read_permissions(const JsonSetting& permissions) {
        for (const auto& rule : permissions.member("deny").texts()) {
            if (rule == "WebFetch" || rule == "WebFetch(*)") denies_fetching_ = true;
        }
        const auto asks = [&](const JsonSetting& rule) {
            draft_.skip_restriction(fmt::format("{} '{}'", rule.name, rule.text()),
                                    "postern asks only about unlisted hosts");
        };
        const auto folder = [&](const JsonSetting& path) { draft_.add_path(Access::write, path.name, path.text()); };
        read_members(permissions, {{"allow", each([&](const auto& rule) { read_permission(rule, Purpose::allow); })},
                                   {"deny", each([&](const auto& rule) { read_permission(rule, Purpose::deny); })},
                                   {"ask", each(asks)},
                                   {"additionalDirectories", each(folder)}});
    }

    // TOOL or TOOL(ARGUMENT)
    void read_permission(const JsonSetting& setting, Purpose purpose) {
        const std::string rule(trimmed(setting.text()));
        const auto tool = rule.substr(0, rule.find('('));
        const bool has_argument = rule.ends_with(')') && tool != rule;
        const std::string argument(
            has_argument ? trimmed(std::string_view(rule).substr(tool.size() + 1, rule.size() - tool.size() - 2)) : "");
        const bool denies = purpose == Purpose::deny;
        if (tool == "WebFetch" && !denies && denies_fetching_) {
            draft_.skip(fmt::format("{} '{}'", setting.name, rule), "all of WebFetch is denied too");
        } else if (tool == "WebFetch" && argument.starts_with("domain:")) {
            draft_.add_host(purpose, setting.name, argument.substr(argument.find(':') + 1));
        } else if (!argument.empty() && (tool == "Edit" || (denies && (tool == "Write" || tool == "MultiEdit")))) {
            add_permission_path(denies ? Access::protect : Access::write, setting.name, argument);
        } else if (!argument.empty() && tool == "Read") {
            add_permission_path(denies ? Access::hide : Access::show, setting.name, argument);
        } else if (denies && tool == "WebFetch" && denies_fetching_) {
            draft_.remark(fmt::format("{} '{}'", setting.name, rule), "no host is taken from WebFetch permissions");
        } else if (!rule.empty()) {
            draft_.lose(denies, fmt::format("{} '{}'", setting.name, rule),
                        denies ? "it names no host or path" : "it names no host, and no path to write");
        }
    }

    // Here // is the root, / is the folder of the settings, and a bare name matches at any depth.
    void add_permission_path(Access access, const std::string& setting, std::string path) {
        if (path.starts_with('!')) {
            draft_.skip(fmt::format("{} '{}'", setting, path), "postern takes no exceptions to a path");
            return;
        }
        if (path == "*" || path == "**") path = ".";
        if (path.find('/') >= path.size() - 1 && access != Access::write && access != Access::show && path != "." &&
            path != "/" && !path.starts_with('~'))
            path.insert(0, "**/");
        if (path.starts_with('/')) path = from_settings_folder(path.starts_with("//") ? path : '.' + path);
        draft_.add_path(access, setting, path);
    }

    const SettingsFile& file_;
    ImportDraft draft_;
    bool denies_fetching_ = false;
};

}  // namespace

ImportDraft import_settings(std::string_view json, const SettingsFile& file) {
    const auto text = clean_yaml(json);
    boost::json::stream_parser parser({}, {.allow_comments = true, .allow_trailing_commas = true});
    boost::system::error_code error;
    const auto parsed_bytes = parser.write(text, error);
    if (!error) parser.finish(error);
    if (error) {
        const auto line = std::ranges::count(std::string_view(text).substr(0, parsed_bytes), '\n') + 1;
        throw Error(fmt::format("{}:{}: this is not JSON in UTF-8 ({})", printable(file.name), line, error.message()));
    }
    try {
        return SettingsImporter(file).read({parser.release(), ""});
    } catch (const Error& cause) {
        throw Error(fmt::format("{} is not a settings file of sandbox-runtime or Claude Code: {}", printable(file.name),
                                cause.what()));
    }
}

}  // namespace postern::policy
