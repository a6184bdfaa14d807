#include "launcher/plan/ssh_settings.hpp"

#include <fmt/core.h>
#include <glob.h>

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include "base/error.hpp"
#include "base/handle.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "launcher/plan/opener.hpp"

namespace postern::launcher {
namespace {

constexpr std::string_view control_folder = "/dev/postern/ssh";

// "Keyword arguments" or "Keyword=arguments", as in ssh_config(5).
struct SshLine {
    explicit SshLine(std::string_view line) {
        line = trimmed(line);
        keyword = lowered(line.substr(0, line.find_first_of(" \t=")));
        line = trimmed(line.substr(keyword.size()));
        if (line.starts_with('=')) line = trimmed(line.substr(1));
        for (; !line.empty() && !line.starts_with('#'); line = trimmed(line)) words.push_back(take_word(line));
    }

    static std::string take_word(std::string_view& rest) {
        std::string word;
        for (char quote = 0; !rest.empty() && (quote != 0 || !trimmed(rest.substr(0, 1)).empty());
             rest.remove_prefix(1)) {
            if (rest.starts_with("\\ ")) rest.remove_prefix(1);
            const char letter = rest.front();
            if (letter == quote)
                quote = 0;
            else if (quote == 0 && (letter == '"' || letter == '\''))
                quote = letter;
            else
                word += letter;
        }
        return word;
    }

    std::string keyword;
    std::vector<std::string> words;
};

// Goes through a settings file and all that it includes.
class SshWalk {
public:
    // Gives a file's text, or nothing if it is to be passed over.
    using Reader = std::function<std::optional<std::string>(const std::string& named)>;

    struct File {
        std::string named;
        std::string text;  // as it must be inside
        bool is_changed = false;
    };

    SshWalk(const std::string& first, std::string home, Reader read)
        : folder_(parent_of(first)), home_(std::move(home)), read_(std::move(read)) {
        add(first);
        for (std::size_t next = 0; next < files.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows
            const auto text = adapted(std::string(files[next].text));
            files[next].is_changed = std::exchange(files[next].text, text) != text;
        }
    }

    std::vector<File> files;
    bool shares_connections = false;

private:
    void add(const std::string& named) {
        if (seen_.size() >= limits::ssh_settings_files || !seen_.insert(named).second) return;
        try {
            if (auto text = read_(named)) files.push_back({named, std::move(*text)});
        } catch (const Error&) {
            return;  // it stays closed, and a try is named like any other
        }
    }

    std::string adapted(std::string_view rest) {
        std::string text;
        while (!rest.empty()) {
            const auto line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
            rest.remove_prefix(line.size());
            text += adapted_line(SshLine(line)).value_or(std::string(line));
        }
        return text;
    }

    std::optional<std::string> adapted_line(const SshLine& line) {
        if (line.keyword == "controlpath" && !line.words.empty() && lowered(line.words[0]) != "none") {
            shares_connections = true;
            return fmt::format("ControlPath {}/%C\n", control_folder);
        }
        if (line.keyword != "include") return std::nullopt;
        std::string lines;
        bool is_plain = true;
        for (const auto& word : line.words) {
            const auto found = matches(word.starts_with("~/") ? home_ + word.substr(1) : join_path(folder_, word));
            is_plain = is_plain && !found.empty() && word.find_first_of("*?[") == std::string::npos;
            for (const auto& path : found) {
                add(path);
                lines += fmt::format("Include \"{}\"\n", path);
            }
        }
        return is_plain ? std::nullopt : std::optional(lines.empty() ? "\n" : lines);
    }

    static std::vector<std::string> matches(const std::string& pattern) {
        glob_t found{};
        const Handle<glob_t, ::globfree> own(&found);
        std::vector<std::string> paths;
        if (::glob(pattern.c_str(), 0, nullptr, &found) != 0) return paths;
        for (const std::string_view path : std::span(found.gl_pathv, found.gl_pathc))
            if (path.find_first_of("\"\\\n") == std::string_view::npos) paths.emplace_back(path);
        return paths;
    }

    std::string folder_;
    std::string home_;
    Reader read_;
    std::set<std::string> seen_;
};

// All of ~/.ssh is hidden, for fear of keys, but for what is known to be none.
std::optional<std::string> open_included(const std::string& named, const std::string& ssh_folder, FileLayout& layout) {
    Resolver resolve;
    const Opener opener(layout, resolve);
    const auto found = opener.find(named);
    if (!found || !found->is_file()) return std::nullopt;
    auto text = read_settings_file(found->path);
    if (!text || text->find("PRIVATE KEY") != std::string::npos || text->starts_with("PuTTY-User-Key"))
        return std::nullopt;
    const auto is_asked = [&](const std::string& path) { return is_within(found->path, path) && path != layout.home; };
    if (is_within(named, ssh_folder) && std::ranges::none_of(layout.named_hidden, is_asked)) {
        const auto entry = join_path(resolve(parent_of(named)).path, named.substr(named.rfind('/') + 1));
        for (const auto& path : {entry, found->path})
            if (layout.hidden.at(path)) layout.hidden.mark(path, false);
    }
    opener.open_settings(named);
    // A file that a command could have written opens no other.
    return layout.places.reach(named) ? std::nullopt : text;
}

std::optional<std::string> text_inside(const std::string& named, const FileLayout& layout) {
    const auto path = Resolver()(named).path;
    const auto copy = std::ranges::find(layout.copies, path, [](const auto& file) { return file.path.native(); });
    if (copy != layout.copies.end()) return copy->content;
    return layout.sight(path) == Sight::real ? read_settings_file(path) : std::nullopt;
}

constexpr const char* system_ssh_settings = "/etc/ssh/ssh_config";

}  // namespace

void open_ssh_settings(FileLayout& layout) {
    bool shares = SshWalk(system_ssh_settings, layout.home, read_settings_file).shares_connections;
    for (const auto& home : layout.view.own_homes) {
        const auto folder = home + "/.ssh";
        const auto open = [&](const std::string& named) { return open_included(named, folder, layout); };
        if (!layout.hidden.at(Resolver()(folder + "/config").path))
            shares = SshWalk(folder + "/config", home, open).shares_connections || shares;
    }
    if (shares) layout.scratch.emplace(control_folder);
}

std::vector<MemoryFile> ssh_copies(const FileLayout& layout) {
    std::vector<MemoryFile> copies;
    const auto copy = [&](const std::string& first, const std::string& home, bool for_owner) {
        SshWalk walk(first, home, [&](const std::string& named) { return text_inside(named, layout); });
        for (auto& file : walk.files)
            if (file.is_changed || (for_owner && file.named != first))
                copies.push_back({file.named, std::move(file.text)});
    };
    copy(system_ssh_settings, layout.home, ::geteuid() != 0);
    for (const auto& home : layout.view.own_homes) copy(home + "/.ssh/config", home, false);
    return copies;
}

}  // namespace postern::launcher
