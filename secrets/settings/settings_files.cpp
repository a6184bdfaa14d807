#include "secrets/settings/settings_files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/git_config.hpp"
#include "base/kernel_files.hpp"
#include "base/limits.hpp"
#include "base/paths/path_resolver.hpp"
#include "base/text.hpp"
#include "launcher/git/config_edit.hpp"
#include "launcher/plan/layout.hpp"
#include "launcher/plan/wording.hpp"
#include "proxy/masking/matching/secret_text.hpp"
#include "secrets/settings/env_files.hpp"
#include "secrets/settings/env_walk.hpp"
#include "secrets/settings/scripts.hpp"
#include "secrets/settings/sourced_files.hpp"
#include "secrets/settings/tracked_files.hpp"

namespace postern::secrets {
namespace {

// Agents' settings in the workspace, which give MCP servers their keys.
constexpr auto workspace_settings = std::to_array<std::string_view>(
    {".mcp.json", ".claude/settings.json", ".claude/settings.local.json", ".codex/config.toml", ".gemini/settings.json",
     ".cursor/mcp.json", ".vscode/mcp.json"});

// Settings that name a file of certificates, which their tool must then be able to read.
constexpr auto certificate_settings =
    std::to_array<std::string_view>({"cafile", "cert", "sslcainfo", "cainfo", "ssl_verify", "httpscafilepath"});

// With the harmless settings, all that is shown of a closed file that a repository includes.
constexpr auto included_git_settings = std::to_array<std::string_view>(
    {"credential.helper", "credential.username", "http.extraheader", "http.proxy", "http.sslcainfo", "include.path",
     "includeif.path", "url.insteadof", "url.pushinsteadof"});

class SettingsPlanner {
public:
    SettingsPlanner(const policy::Policy& policy, const SettingsFilter& filter, launcher::FilePlan& plan)
        : policy_(&policy),
          filter_(&filter),
          plan_(&plan),
          homes_(plan.layout().home),
          sourced_(plan.layout().home),
          tracked_(plan.layout().protection.state_folder) {}

    SettingsNotes run(const policy::Site& site, const LoginFolders& logins) {
        for (const auto& path : policy_->files.show) note_readable_if_file(path.value);
        for (const auto& path : std::vector(plan_->settings())) visit(path, Found::listed);
        visit("/etc/environment", Found::listed);
        visit_scripts(site);
        visit_workspace(site);
        visit_tools_files(site, logins);
        return std::move(notes_);
    }

private:
    enum class Found : std::uint8_t { listed, sourced, as_credential, script, in_workspace, of_repository, of_tool };

    std::string shown(const std::string& path) const { return launcher::short_path(path, plan_->layout()); }

    // These take a resolved path. FilePlan's would look at each of its folders again.
    bool is_hidden(const std::string& path) const { return plan_->layout().hidden.at(path); }
    bool can_read(const std::string& path) const { return plan_->layout().sight(path) == launcher::Sight::real; }

    // To show a tool's folder is not to ask for the keys in it.
    bool is_shown(const std::string& path, Found how) const {
        const auto& shown = plan_->layout().view.shown;
        if (how == Found::of_repository && !shown.marks().contains(path)) return false;
        return how != Found::of_tool && shown.at(path);
    }

    bool is_tracked(const std::string& path, std::string_view text, Found how) {
        const bool is_projects = how == Found::of_tool && is_within(path, plan_->layout().workspace);
        return (how == Found::in_workspace || is_projects) && tracked_.has(path, text);
    }

    void visit_scripts(const policy::Site& site) {
        const auto& layout = plan_->layout();
        const Memo memo(site.folders.state, "scripts");
        for (const auto& path : screen_files(files_in_bin_folders(layout, resolve_), *filter_, memo, content_of_script))
            if (is_own_script(resolve(path).path, layout)) visit(path, Found::script);
    }

    void visit_workspace(const policy::Site& site) {
        const auto& layout = plan_->layout();
        auto found = find_env_files(layout, site.folders.state);
        notes_.unsearched = std::move(found.gap);
        for (const auto& path : found.paths)
            if (path.ends_with("/.npmrc")) notes_.npm_settings.push_back(path);
        for (const auto& folder : found.shut_folders) hide(folder, "it cannot be searched for .env files");
        for (const auto& named : layout.protection.git.own_configs) visit_git_config(named);
        for (const auto& path : found.paths)
            if (marks_repository(path)) visit_repository(std::string(parent_of(path)));
        std::erase_if(found.paths, marks_repository);
        const Memo memo(site.folders.state, "files " + layout.workspace);
        const auto judge = [this](const std::string& path, auto text) { return content_of_env_file(path, text); };
        for (const auto& path : screen_files({found.paths.begin(), found.paths.end()}, *filter_, memo, judge))
            visit(path, Found::in_workspace);
        for (const auto& root : std::set{layout.workspace, layout.git_top.empty() ? layout.workspace : layout.git_top})
            for (const auto name : workspace_settings) visit(join_path(root, name), Found::in_workspace);
    }

    // CI systems put a token in the config of each checkout.
    void visit_repository(const std::string& top) {
        const auto& layout = plan_->layout();
        if (std::ranges::count(layout.protection.git.trees, top, &launcher::WorkingTree::top) > 0) return;
        try {
            for (const auto& named : configs_of_repository(top, layout.protection.state_folder, homes_, resolve_))
                visit_git_config(named);
        } catch (const Error& error) {
            hide(::access((top + "/.git").c_str(), F_OK) == 0 ? top + "/.git" : top, error.what());
        }
    }

    void visit_git_config(const std::string& named) {
        const Resolved found = resolve(named);
        if (!found.is_file() || is_hidden(found.path)) return;
        if (can_read(found.path))
            visit(named, Found::of_repository);
        else if (found.path.find(".git/") == std::string::npos)  // another project's stays closed
            open_included(named, found);
    }

    // git stops at an include that it cannot read. But a repository may have come with a download and can name any
    // file, so the copy is written afresh from settings that only git has.
    void open_included(const std::string& named, const Resolved& found) try {
        const masking::SecretText text = read(found);
        GitConfig config(text.reveal());
        const bool was_empty = config.settings.empty();
        std::erase_if(config.settings, [](const GitSetting& setting) {
            return !launcher::is_listed_setting(setting) &&
                   std::ranges::count(included_git_settings, setting.name) == 0;
        });
        if (!config.valid || (config.settings.empty() && !was_empty)) return;
        const masking::SecretText kept(launcher::write_git_config(config.settings));
        auto copy =
            filter_->copy_of(kept.reveal(), Format::git_config, read_settings(Format::git_config, kept.reveal()));
        if (!plan_->open_file(named)) return;
        seen_.insert(found.path);
        plan_->cover({.path = found.path, .content = std::move(copy)}, true);
    } catch (const Error&) {
        return;  // it stays closed, and a try is named like any other
    }

    void visit_tools_files(const policy::Site& site, const LoginFolders& logins) {
        const auto found = find_tools_files(*policy_, logins, *plan_);
        if (!notes_.unsearched.empty() && !found.gap.empty()) notes_.unsearched += "; ";
        notes_.unsearched += found.gap;
        const Memo memo(site.folders.state, "tools");
        for (const auto& path :
             screen_files({found.paths.begin(), found.paths.end()}, *filter_, memo, content_of_tools_file))
            visit(path, Found::of_tool);
        for (const auto& path : found.closed) visit(path, Found::of_tool);
    }

    // A real .env file may have been added to git by mistake, and must be filtered again once it is taken out.
    Content content_of_env_file(const std::string& path, std::optional<std::string_view> text) try {
        if (!text) return Content::suspect;
        const bool is_sample = path.ends_with("example") || path.ends_with("sample") || path.ends_with("template");
        const auto content = content_of(*text, format_of(path, *text));
        return content == Content::suspect && is_sample && tracked_.has(path, *text) ? Content::plain : content;
    } catch (const Error&) {
        return Content::suspect;
    }

    void visit(const std::string& named, Found how) {
        const Resolved found = resolve(named);
        if (!found.exists() || found.is_folder() || S_ISCHR(found.mode) || is_hidden(found.path)) return;
        // A command may have left the link, and a copy must not show what is closed.
        if (how == Found::in_workspace && !can_read(found.path)) return;
        if ((how == Found::sourced || how == Found::as_credential) && !plan_->open_file(named)) return;
        if (!seen_.insert(found.path).second) return;
        launcher::MemoryFile copy{.path = found.path, .is_executable = (found.mode & S_IXUSR) != 0};
        try {
            const masking::SecretText text = read(found);
            copy.content = filtered(named, found.path, text.reveal(), how);
            if (copy.content == text.reveal()) {
                // The real file would show a key that is added to it during the run.
                const bool needs_copy = how == Found::of_tool ? !can_read(found.path) : is_users_own(found.path);
                if (needs_copy && !is_shown(found.path, how)) plan_->cover(std::move(copy), false);
                return;
            }
        } catch (const Error& error) {
            if (!is_shown(found.path, how)) hide(found.path, error.what());
            return;
        }
        refuse_writing(found.path);
        const auto output = how == Found::in_workspace ? build_output_around(found.path, plan_->layout()) : "";
        if (output.empty())
            plan_->cover(std::move(copy), true);
        else
            plan_->cover_in_output(std::move(copy), output);
    }

    // Gives `text` itself if the command may read that.
    std::string filtered(const std::string& named, const std::string& path, std::string_view text, Found how) {
        if (how == Found::as_credential && !is_shown(path, how))
            return filter_->copy_of(text, Format::code, {{"password", text}});
        if (how == Found::of_tool && is_bare_key(path, text))
            return filter_->copy_of(text, Format::code, {{"password", trimmed(text)}});
        const Format format = format_for(named, text, how);
        Settings settings;
        try {
            settings = read_settings(format, text);
        } catch (const Error&) {
            if (!is_tracked(path, text, how)) throw;
        }
        const bool opens_others = how == Found::listed || how == Found::sourced || how == Found::as_credential;
        if (opens_others && is_users_own(path) && (named == path || !plan_->places().reach(named)))
            follow(path, format, settings);
        auto filter = *filter_;
        filter.is_for_scripts = how == Found::script || (how == Found::of_tool && !is_settings_name(path));
        auto copy = filter.copy_of(text, format, settings);
        if (copy == text) return copy;
        if (is_shown(path, how) || is_tracked(path, text, how)) {
            note_readable(path, text);
            return std::string(text);
        }
        if (how != Found::in_workspace && !is_within(path, plan_->layout().workspace)) return copy;
        const masking::SecretText committed(tracked_.users_version(path, plan_->layout()));
        note_readable(path, committed.reveal());
        return committed.reveal().empty() ? copy : filter.copy_of(text, format, settings, committed.reveal());
    }

    Format format_for(const std::string& named, std::string_view text, Found how) const {
        if (how == Found::script) return format_of_script(named, text);
        if (how == Found::of_tool) return format_of_tools_file(named, text);
        const auto& configs = plan_->layout().all_git_configs;
        if (how == Found::of_repository || std::ranges::count(configs, named) > 0) return Format::git_config;
        const Format format = format_of(named, text);
        return how == Found::sourced && format != Format::fish ? Format::shell : format;
    }

    // What no command can write.
    bool is_users_own(const std::string& path) const {
        return is_within(path, plan_->layout().home) && !plan_->can_write(path) && !plan_->places().reach(path);
    }

    void follow(const std::string& path, Format format, const Settings& settings) {
        if (format != Format::shell && format != Format::fish) {
            for (const Setting& setting : settings)
                if (std::ranges::count(certificate_settings, lowered(setting.name)) > 0)
                    open_certificates(setting.value);
            return;
        }
        const Shell shell = format == Format::fish ? Shell::fish : Shell::posix;
        for (const auto& named : sourced_.named_in(settings, shell, path)) follow_file(named, Found::sourced);
        for (const auto& named : sourced_.credential_files_in(settings, shell, path))
            if (!plan_->places().reach(named)) follow_file(named, Found::as_credential);
    }

    void open_certificates(std::string_view name) {
        const auto& home = plan_->layout().home;
        const auto named = name.starts_with("~/") ? home + std::string(name.substr(1)) : std::string(name);
        const Resolved found = named.starts_with('/') ? resolve(named) : Resolved();
        if (!found.is_file() || can_read(found.path)) return;
        try {
            const masking::SecretText text = read(found);
            const auto has = [&](std::string_view part) { return text.reveal().find(part) != std::string_view::npos; };
            if (has("CERTIFICATE-----") && !has("PRIVATE KEY")) plan_->open_file(named);
        } catch (const Error&) {
            return;  // it stays closed, and a try is named like any other
        }
    }

    void follow_file(const std::string& named, Found how) {
        if (followed_ == limits::sourced_files) return;
        const Resolved found = resolve(named);
        const bool is_systems = is_within(found.path, "/usr") || is_within(found.path, "/nix");
        if (!found.exists() || is_systems || plan_->is_program(found.path)) return;
        ++followed_;
        visit(named, plan_->places().reach(named) ? Found::in_workspace : how);
    }

    // Gives a missing file for a loop of links, and for what lies in a folder that is shut, which is then hidden.
    Resolved resolve(const std::string& named) {
        for (std::string_view path = named; path != "/"; path = parent_of(path)) {
            try {
                const Resolved found = resolve_(path);
                if (path == named) return found;
                if (::access(found.path.c_str(), X_OK) != 0) hide(found.path, "it cannot be searched");
                break;
            } catch (const Error&) {
                continue;
            }
        }
        return {};
    }

    masking::SecretText read(const Resolved& found) {
        if (!found.is_file()) throw Error("it is not a regular file");
        const Fd file = open_without_links(found.path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
        if (!file) throw_errno("it cannot be read");
        if (bytes_ > limits::filtered_bytes) throw Error("there are too many settings to read");
        bytes_ += limits::filtered_file_bytes;
        masking::SecretText text(read_all(file.get(), limits::filtered_file_bytes, "it"));
        bytes_ -= limits::filtered_file_bytes - text.reveal().size();
        return text;
    }

    void hide(const std::string& path, std::string_view reason) {
        if (plan_->is_hidden(path) || is_within(plan_->layout().workspace, path)) return;
        plan_->hide(path);
        notes_.hidden.push_back(fmt::format("{} ({})", shown(path), reason));
    }

    void refuse_writing(const std::string& path) {
        for (const auto& named : policy_->files.write) {
            if (resolve(join_path(plan_->layout().workspace, named.value.native())).path == path)
                throw Error(fmt::format("cannot make {0} writable: it has a credential; add --show {0}", path));
        }
    }

    void note_readable(const std::string& path, std::string_view text) {
        for (const auto& secret : filter_->vault.find(text)) notes_.readable.try_emplace(secret.name, shown(path));
    }

    void note_readable_if_file(const std::filesystem::path& named) {
        const Resolved found = resolve(join_path(plan_->layout().workspace, named.native()));
        const auto is_masked = [&](const policy::SecretSpec& secret) {
            return !policy::file_of(secret.from).empty() && resolve(policy::file_of(secret.from)).path == found.path;
        };
        if (policy_->secrets.empty() || !found.is_file() || is_hidden(found.path) ||
            std::ranges::any_of(policy_->secrets, is_masked))
            return;
        try {
            note_readable(found.path, read(found).reveal());
        } catch (const Error&) {
            return;  // too large to be settings
        }
    }

    const policy::Policy* policy_;
    const SettingsFilter* filter_;
    launcher::FilePlan* plan_;
    launcher::Homes homes_;
    SourcedFiles sourced_;
    TrackedFiles tracked_;
    Resolver resolve_;
    std::set<std::string> seen_;
    std::size_t followed_ = 0;
    std::size_t bytes_ = 0;
    SettingsNotes notes_;
};

}  // namespace

SettingsFilter filter_for(const policy::Policy& policy, const masking::Vault& vault) {
    SettingsFilter filter{vault, {}, policy::values_of(policy.pass_env)};
    const auto add = [&](const policy::SecretOrigin& origin) {
        if (const auto* variable = std::get_if<policy::FromVariable>(&origin))
            filter.secret_names.push_back(variable->name);
    };
    for (const auto& secret : policy.secrets) add(secret.from);
    for (const auto& origin : policy.withheld_secrets) add(origin.value);
    return filter;
}

SettingsNotes filter_settings(const policy::Site& site, const policy::Policy& policy, const SettingsFilter& filter,
                              const LoginFolders& logins, launcher::FilePlan& plan) {
    return SettingsPlanner(policy, filter, plan).run(site, logins);
}

}  // namespace postern::secrets
