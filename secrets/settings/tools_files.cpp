#include "secrets/settings/tools_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <deque>

#include "base/credentials/credentials.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "launcher/plan/home_list.hpp"
#include "launcher/plan/layout.hpp"
#include "launcher/plan/listing.hpp"
#include "launcher/plan/wording.hpp"
#include "secrets/settings/scripts.hpp"

namespace postern::secrets {
namespace {

constexpr auto settings_endings = std::to_array<std::string_view>(
    {".json", ".jsonc", ".toml", ".yaml", ".yml", ".xml", ".env", ".ini", ".conf", ".cfg", ".properties"});
constexpr auto program_endings = std::to_array<std::string_view>(
    {".sh", ".bash", ".zsh", ".fish", ".py", ".rb", ".js", ".mjs", ".ts", ".md", ".lua", ".vim", ".cjs", ".pl"});

// Other people's files, by the thousand.
constexpr auto package_folders = std::to_array<std::string_view>(
    {"/node_modules", "/site-packages", "/__pycache__", "/.venv", "/venv", "/test-data"});
// The same, but people add settings at the top of each plugin, which lies this far down at most.
constexpr auto plugin_stores =
    std::to_array<std::string_view>({"/plugins/cache", "/plugins/marketplaces", "/plugins/repos"});
constexpr std::size_t plugin_depth = 3;

std::string_view last_name(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

// Cuts off what a backup adds, as in config.toml.bak, config.toml~ and .env-old. Empty if it has none of `endings`.
template <class Endings>
std::string_view up_to_ending(std::string_view path, const Endings& endings) {
    const auto name = lowered(last_name(path));
    for (auto dot = name.size(); dot-- > 0;) {
        if (name[dot] != '.') continue;
        const auto ending = std::string_view(name).substr(dot, name.find_first_of(".~-_ ", dot + 1) - dot);
        if (std::ranges::count(endings, ending) > 0)
            return path.substr(0, path.size() - name.size() + dot + ending.size());
    }
    return {};
}

bool is_main_settings(const std::filesystem::path& path) {
    return path.stem() == "config" || path.stem() == "settings";
}

// Prose is full of examples, such as "password=secret" and "Bearer YOUR_TOKEN".
bool prose_has_key(std::string_view text) {
    constexpr std::size_t shortest_key = 20;
    return std::ranges::any_of(find_credentials(text), [](std::string_view found) {
        return found.size() >= shortest_key && is_credential_value(NameHint::describes, found);
    });
}

bool is_named_as_key(std::string_view path) {
    auto name = last_name(path);
    if (name.ends_with(".txt")) name.remove_suffix(4);
    if (name.starts_with('.')) name.remove_prefix(1);
    return hint_of_name(name) >= NameHint::maybe;
}

// Which of a folder's files may have a key of the user's.
enum class Searched : std::uint8_t { all, settings, dotted_settings };

bool is_searched(std::string_view name, Searched searched) {
    if (searched == Searched::all) return true;
    if (searched == Searched::dotted_settings) return name.starts_with('.') && is_settings_name(name);
    return is_settings_name(name) || (name.ends_with(".txt") && is_named_as_key(name));
}

// A folder of programs, such as ~/.claude/skills, or one within it.
struct ProgramFolder {
    std::string path;
    std::filesystem::path top;  // as the preset names it; empty if links in it open nothing
    std::size_t depth = 0;
    Searched searched = Searched::all;
};

// A command may once have made a folder that was missing, and a skill may be a download. So a link opens only what is
// kept for this purpose: in another "skills" folder, say, or as a file in another "claude" folder.
bool is_kept_for(const Resolved& target, const std::filesystem::path& top, const std::string& home) {
    const auto tools = top.parent_path();
    const bool is_in_tools_folder = tools != home && tools.filename() != ".config";
    if (is_within(target.path, (is_in_tools_folder ? tools : top).native())) return false;
    const auto rest = target.path.substr(is_within(target.path, home) ? home.size() : 0);
    if (rest.find('/' + top.filename().native() + '/') != std::string::npos) return true;
    const auto dotted = tools.filename().native();
    const auto tool = dotted.substr(dotted.starts_with('.') ? 1 : 0);
    const auto is_its_folder = [&](const char* start) { return parent_of(target.path).ends_with(start + tool); };
    return is_in_tools_folder && target.is_file() && parent_of(target.path) != home &&
           std::ranges::any_of(std::array{"/", "/.", "/dot-", "/dot_"}, is_its_folder);
}

class ToolsSearch {
public:
    ToolsSearch(const policy::Policy& policy, launcher::FilePlan& plan) : policy_(&policy), plan_(&plan) {}

    ToolsFiles run(LoginFolders folders) {
        const auto& files = policy_->files;
        for (const auto& [folder, logins] : folders) add_closed_settings(folder);
        for (const auto& folder : files.tool_folders)
            if (const auto found = resolve(folder.value); found.is_folder() && !is_projects_cache(found.path))
                folders.try_emplace(found.path);
        for (const auto& [folder, logins] : folders) add_top(folder, logins);

        for (const auto* list : {&policy_->agent_preset.programs, &policy_->agent_preset.readable})
            for (const auto& path : *list) add_programs(path.value);
        for (const auto& path : files.protect)
            if (std::ranges::count(files.tool_folders, path.value.parent_path(), &policy::PathList::value_type::value) >
                0)
                add_programs(path.value);
        for (const auto& file : files.tool_files)
            if (!file.link_to.empty()) add_programs(file.link_to);
        search_waiting();

        const launcher::Homes homes(layout().home);
        const launcher::HomeList listed(homes, false);
        add_own_text(listed);
        for (const auto& folder : files.tool_folders) add_state(resolve(folder.value), listed.words("transcripts"));
        search_waiting();
        leave_out_named();
        return std::move(found_);
    }

private:
    const launcher::FileLayout& layout() const { return plan_->layout(); }
    bool can_read(const std::string& path) const { return layout().sight(path) == launcher::Sight::real; }
    bool is_projects_cache(const std::string& path) const { return is_within(path, layout().protection.cache_folder); }

    Resolved resolve(const std::filesystem::path& named) try {
        return resolve_(join_path(layout().workspace, named.native()));
    } catch (const Error&) {
        return {};
    }

    void note_gap(const std::string& folder) {
        if (found_.gap.empty())
            found_.gap = fmt::format("the search for keys in tools' folders was cut short at {}",
                                     launcher::short_path(folder, layout()));
    }

    std::vector<launcher::FolderEntry> list(const std::string& folder) {
        auto listing = launcher::list_folder(folder);
        if (!listing.complete) note_gap(folder);
        return std::move(listing.entries);
    }

    void add_closed_settings(const std::string& folder) {
        for (const auto& [name, type] : launcher::list_folder(folder).entries) {
            auto path = join_path(folder, name);
            if (type == launcher::EntryType::file && is_main_settings(name) && !can_read(path))
                found_.closed.insert(std::move(path));
        }
    }

    // Transcripts, history and databases lie here too. The mirror leaves out a login's drafts and backups.
    void add_top(const std::string& folder, const std::set<std::string>& logins) {
        for (const auto& entry : list(folder)) {
            const auto is_in_name = [&](std::string_view part) { return entry.name.find(part) != std::string::npos; };
            if (entry.type == launcher::EntryType::folder || is_in_name(".tmp") || entry.name.ends_with(".lock") ||
                std::ranges::any_of(logins, is_in_name))
                continue;
            const auto found = resolve(join_path(folder, entry.name));
            if (found.is_file() && can_read(found.path) &&
                (is_searched(entry.name, Searched::settings) || !up_to_ending(entry.name, program_endings).empty() ||
                 (found.mode & S_IXUSR) != 0))
                found_.paths.insert(found.path);
        }
    }

    // `place` says how to search it, should it be a folder.
    void add(const Resolved& found, ProgramFolder place) {
        if (!found.exists() || !can_read(found.path) || is_projects_cache(found.path)) return;
        if (found.is_file()) found_.paths.insert(found.path);
        const auto is_its_name = [&](std::string_view end) { return found.path.ends_with(end); };
        // A command may have left a link to the workspace or to "/".
        if (!found.is_folder() || is_within(layout().workspace, found.path) ||
            std::ranges::any_of(package_folders, is_its_name) || !seen_.insert(found.path).second)
            return;
        place.path = found.path;
        if (is_its_name("/.git")) {  // a remote's URL may hold a token
            if (const auto config = resolve(found.path + "/config"); config.is_file()) add(config, {});
        } else if (std::ranges::any_of(plugin_stores, is_its_name)) {
            waiting_.push_back({found.path, {}, 0, Searched::dotted_settings});
        } else if (place.searched != Searched::dotted_settings || place.depth <= plugin_depth) {
            waiting_.push_back(std::move(place));
        }
    }

    void add_programs(const std::filesystem::path& top) { add(resolve(top), {.top = top}); }

    void add_own_text(const launcher::HomeList& listed) {
        for (const auto& path : listed.paths("own text")) add(resolve(path), {});
        const auto names = listed.words("above");
        for (auto folder = parent_of(layout().workspace); is_within(folder, layout().home) && folder != "/";
             folder = parent_of(folder))
            for (const auto name : names)
                if (name.ends_with(".md")) add(resolve(join_path(folder, name)), {});
    }

    // What else people and plugins keep in an agent's folder, such as a second account.
    void add_state(const Resolved& folder, const std::vector<std::string_view>& transcripts) {
        if (!folder.is_folder() || is_projects_cache(folder.path)) return;
        for (const auto& [name, type] : list(folder.path))
            if (type == launcher::EntryType::folder && std::ranges::count(transcripts, name) == 0 &&
                !is_scratch(folder.path, name))
                add(resolve(join_path(folder.path, name)), {.depth = 1, .searched = Searched::settings});
    }

    bool is_scratch(const std::string& folder, const std::string& name) {
        return std::ranges::any_of(policy_->files.scratch, [&](const auto& scratch) {
            return scratch.value.filename() == name && resolve(scratch.value.parent_path()).path == folder;
        });
    }

    void search_waiting() {
        for (; !waiting_.empty(); waiting_.pop_front()) search(waiting_.front());
    }

    void search(const ProgramFolder& folder) {
        if (folder.depth > limits::tools_folder_depth || entries_ > limits::tools_folder_entries) {
            note_gap(folder.path);
            return;
        }
        for (const auto& [name, type] : list(folder.path)) {
            if (type != launcher::EntryType::folder && !is_searched(name, folder.searched)) continue;
            ++entries_;
            const auto path = join_path(folder.path, name);
            if (type == launcher::EntryType::link && !folder.top.empty()) open_target(path, folder);
            // Each start pays for this loop, so a file is not looked at here.
            const auto found =
                type == launcher::EntryType::file ? Resolved{.path = path, .mode = S_IFREG} : resolve(path);
            add(found, {{}, folder.top, folder.depth + 1, folder.searched});
        }
    }

    void open_target(const std::string& link, const ProgramFolder& folder) {
        const auto target = resolve(link);
        if (!target.exists() || can_read(target.path) || layout().writable.at(folder.path) ||
            !is_kept_for(target, folder.top, layout().home))
            return;
        std::error_code error;
        const auto named = std::filesystem::read_symlink(link, error);
        if (!error) plan_->open_file(join_path(folder.path, named.native()));
    }

    void leave_out_named() {
        const auto& programs = policy_->agent_preset.programs;
        const auto& shown = policy_->files.show;
        const auto value = &policy::PathList::value_type::value;
        // An agent's commands are shown its programs, which the user has not asked for.
        for (const auto& path : shown)
            if (std::ranges::count(shown, path.value, value) > std::ranges::count(programs, path.value, value))
                found_.paths.erase(resolve(path.value).path);
        // The state that a preset starts, and that its tool must go on writing.
        for (const auto& file : policy_->files.tool_files) {
            const auto path = join_path(resolve(file.path.parent_path()).path, file.path.filename().native());
            if (found_.paths.contains(path) && layout().writable.at(path)) found_.paths.erase(path);
        }
    }

    const policy::Policy* policy_;
    launcher::FilePlan* plan_;
    Resolver resolve_;
    std::deque<ProgramFolder> waiting_;  // nearest first
    std::set<std::string> seen_;
    std::size_t entries_ = 0;
    ToolsFiles found_;
};

}  // namespace

ToolsFiles find_tools_files(const policy::Policy& policy, const LoginFolders& logins, launcher::FilePlan& plan) {
    return ToolsSearch(policy, plan).run(logins);
}

bool is_settings_name(std::string_view path) {
    const auto as_settings = up_to_ending(path, settings_endings).size();
    const auto as_program = up_to_ending(path, program_endings).size();
    if (as_settings != as_program) return as_settings > as_program;
    const auto name = last_name(path);
    const auto stem = name.substr(0, name.find_first_of(".~", 1));
    const bool has_other_ending = name.find('.', 1) != std::string_view::npos;
    return is_main_settings(stem) || (stem.starts_with('.') && stem.ends_with("rc")) ||
           (!has_other_ending && hint_of_name(stem) >= NameHint::maybe);
}

bool is_program_file(const std::string& path) {
    if (!up_to_ending(path, program_endings).empty()) return !is_settings_name(path) && !path.ends_with(".md");
    const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    std::string start(4, '\0');
    return file && ::read(file.get(), start.data(), start.size()) > 0 &&
           (start.starts_with("#!") || start == "\177ELF");
}

bool is_bare_key(std::string_view path, std::string_view text) {
    const auto word = trimmed(text);
    const bool is_text = path.ends_with(".txt") || last_name(path).find('.', 1) == std::string_view::npos;
    return is_text && is_named_as_key(path) && word.find_first_of(" \n={") == std::string_view::npos &&
           is_credential_value(NameHint::maybe, word);
}

Format format_of_tools_file(std::string_view path, std::string_view text) {
    if (text.starts_with("#!") || !is_settings_name(path)) {
        const auto original = up_to_ending(path, program_endings);
        return format_of_script(original.empty() ? path : original, text);
    }
    const auto original = up_to_ending(path, settings_endings);
    const auto format = format_of(original.empty() ? path : original, text);
    try {
        read_settings(format, text);
        return format;
    } catch (const Error&) {
        const auto name = last_name(path);
        if (format == Format::dotenv || is_main_settings(name.substr(0, name.find('.')))) throw;
        return Format::code;  // such as a skill's template
    }
}

Content content_of_tools_file(const std::string& path, std::optional<std::string_view> text) try {
    const bool is_settings = is_settings_name(path);
    if (!text) return is_settings ? Content::suspect : Content::no_text;
    const auto format = format_of_tools_file(path, *text);
    if (text->find('\0') != std::string_view::npos) return Content::no_text;
    if (is_bare_key(path, *text)) return Content::suspect;
    const bool is_prose = !is_settings && (path.ends_with(".md") || path.ends_with(".mdx") || path.ends_with(".txt"));
    if (is_prose) return prose_has_key(*text) ? Content::suspect : Content::no_text;
    return content_of(*text, format, !is_settings);
} catch (const Error&) {
    return Content::suspect;
}

}  // namespace postern::secrets
