#include "launcher/git/config_edit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace postern::launcher {
namespace {

using Settings = std::vector<GitSetting>;
using SettingsByKey = std::map<std::string, Settings>;

GitConfig valid_config(std::string_view text) {
    GitConfig config(text);
    if (!config.valid) throw Error("it is not in git's syntax");
    return config;
}

std::string section_of(std::string_view key) {
    return std::string(key.substr(0, key.rfind('.')));
}

// One spelling for each key.
std::string plain_key(const GitSetting& setting) {
    return section_of(setting.key) + setting.name.substr(setting.name.find('.'));
}

SettingsByKey settings_by_key(std::string_view text) {
    SettingsByKey keys;
    for (auto& setting : valid_config(text).settings) keys[plain_key(setting)].push_back(std::move(setting));
    return keys;
}

bool have_same_values(const Settings& left, const Settings& right) {
    return std::ranges::equal(left, right, {}, &GitSetting::value, &GitSetting::value);
}

std::string git_escaped(std::string_view text) {
    std::string escaped;
    for (const char letter : text) {
        if (letter == '"' || letter == '\\' || letter == '\n') escaped += '\\';
        escaped += letter == '\n' ? 'n' : letter;
    }
    return escaped;
}

std::string section_line(std::string_view section) {
    const auto dot = section.find('.');
    if (dot == std::string_view::npos) return fmt::format("[{}]\n", section);
    return fmt::format("[{} \"{}\"]\n", section.substr(0, dot), git_escaped(section.substr(dot + 1)));
}

std::string setting_line(const GitSetting& setting) {
    const auto& value = setting.value;
    const bool is_bare = trimmed(value) == value && value.find_first_of("#;\t\r") == std::string::npos;
    return fmt::format("\t{0} = {1}{2}{1}\n", setting.key.substr(setting.key.rfind('.') + 1), is_bare ? "" : "\"",
                       git_escaped(value));
}

std::size_t section_end(const GitConfig& config, const GitSection& section, std::string_view text) {
    const auto next = std::ranges::upper_bound(config.sections, section.begin, {}, &GitSection::begin);
    return next == config.sections.end() ? text.size() : next->begin;
}

// After the setting that comes last in the section, or else in a new section.
void add_settings(std::string& text, const std::string& section, const Settings& settings) {
    std::string lines = section_line(section);
    auto at = text.size();
    for (const auto& present : valid_config(text).settings) {
        if (section_of(present.key) != section) continue;
        at = present.end;
        lines.clear();
    }
    if (at > 0 && text[at - 1] != '\n') lines.insert(0, "\n");
    for (const auto& setting : settings) lines += setting_line(setting);
    text.insert(at, lines);
}

void remove_empty_sections(std::string& text, const std::string& name) {
    const auto config = valid_config(text);
    const auto original = text;
    for (auto section = config.sections.rbegin(); section != config.sections.rend(); ++section) {
        const auto end = section_end(config, *section, original);
        if (section->name == name && original.find_first_not_of(" \t\r\n", section->end) >= end)
            text.erase(section->begin, end - section->begin);
    }
}

// The new settings take the place of the first old one.
void replace_key(std::string& text, const std::string& key, const Settings& settings) {
    auto keys = settings_by_key(text);
    auto& old = keys[key];
    if (have_same_values(old, settings)) return;
    if (old.empty()) add_settings(text, section_of(key), settings);
    for (auto gone = old.rbegin(); gone != old.rend(); ++gone) {
        std::string lines;
        if (std::next(gone) == old.rend())
            for (const auto& setting : settings) lines += setting_line(setting);
        const auto begin = text.find_last_not_of(" \t", gone->begin - 1) + 1;
        text.replace(begin, gone->end - begin, lines);
    }
    if (settings.empty()) remove_empty_sections(text, section_of(key));

    old = settings;
    if (settings.empty()) keys.erase(key);
    const auto same = [](const auto& left, const auto& right) {
        return left.first == right.first && have_same_values(left.second, right.second);
    };
    if (!std::ranges::equal(keys, settings_by_key(text), same)) throw Error("its last line is unfinished");
}

void limit_changed_keys(std::size_t count) {
    if (count > limits::git_changed_keys)
        throw Error(fmt::format("more than {} of its settings change at once", limits::git_changed_keys));
}

// Tools keep keys of their own with a branch or remote, which go when it is deleted and follow a renamed branch.
class ChangeJudge {
public:
    ChangeJudge(const SettingsByKey& before, const SettingsByKey& after, const SettingRules& rules) : rules_(&rules) {
        for (const auto& [key, settings] : before)
            for (const auto& setting : settings) present_.emplace(identity(setting), setting.value);
        for (const auto& [key, settings] : after) sections_.insert(section_of(key));
    }

    bool allows_adding(const GitSetting& setting) const {
        return rules_->allow(setting) || present_.contains({identity(setting), setting.value});
    }

    bool allows_removing(const GitSetting& setting) const {
        const auto section = setting.name.substr(0, setting.name.find('.'));
        const bool is_deleted = (section == "branch" || section == "remote" || section == "submodule") &&
                                !setting.subsection.empty() && !sections_.contains(section_of(setting.key));
        return is_deleted || (setting.name == "core.hookspath" ? rules_->allows_hooks : is_listed_setting(setting));
    }

private:
    static std::string identity(const GitSetting& setting) {
        return setting.name.starts_with("branch.") && !setting.subsection.empty() ? "any " + setting.name
                                                                                  : plain_key(setting);
    }

    const SettingRules* rules_;
    std::set<std::pair<std::string, std::string>> present_;
    std::set<std::string> sections_;
};

// From each value in the command's copy to the real one, which may have a token. A renamed remote keeps it so.
std::map<std::string, std::string> real_urls(std::string_view copy, std::string_view real) {
    std::map<std::string, std::string> urls;
    auto real_keys = settings_by_key(real);
    for (const auto& [key, seen] : settings_by_key(copy)) {
        const auto& kept = real_keys[key];
        if (kept.size() != seen.size() || !key.ends_with("url")) continue;
        for (std::size_t index = 0; index < seen.size(); ++index) urls.emplace(seen[index].value, kept[index].value);
    }
    return urls;
}

bool is_remote_url(const GitSetting& setting) {
    return setting.name == "remote.url" || setting.name == "remote.pushurl";
}

}  // namespace

ConfigChange::ConfigChange(std::string before, std::string_view after, const SettingRules& rules)
    : before_(std::move(before)) {
    auto old_keys = settings_by_key(before_);
    auto new_keys = settings_by_key(after);
    const ChangeJudge judge(old_keys, new_keys, rules);
    for (const auto& [key, settings] : old_keys) new_keys.try_emplace(key);
    for (auto& [key, settings] : new_keys) {
        const auto& old = old_keys[key];
        if (have_same_values(old, settings)) continue;
        const auto& sample = settings.empty() ? old.front() : settings.front();
        if (sample.name == fenced_url_setting) continue;
        const bool allowed = (old.empty() || judge.allows_removing(old.front())) &&
                             std::ranges::all_of(settings, [&](const auto& one) { return judge.allows_adding(one); });
        if (allowed)
            changed_.emplace(key, std::move(settings));
        else
            refused_.push_back(sample.key);
        limit_changed_keys(changed_.size() + refused_.size());
    }
}

std::string ConfigChange::applied_to(const std::string& text) const {
    const auto urls = real_urls(before_, text);
    // In the order in which git wrote them.
    std::vector<std::pair<std::string, Settings>> changes(changed_.begin(), changed_.end());
    std::ranges::sort(changes, {},
                      [](const auto& change) { return change.second.empty() ? 0 : change.second[0].begin; });
    auto edited = text;
    for (auto& [key, settings] : changes) {
        for (auto& setting : settings)
            if (is_remote_url(setting) && urls.contains(setting.value)) setting.value = urls.at(setting.value);
        replace_key(edited, key, settings);
    }
    return with_fenced_remotes(text, std::move(edited));
}

std::string with_fenced_remotes(std::string_view before, std::string text) {
    std::set<std::pair<std::string, std::string>> own;
    const auto earlier = valid_config(before).settings;
    for (const auto& setting : earlier)
        if (is_remote_url(setting)) own.emplace(setting.subsection, setting.value);
    for (const auto& setting : earlier)
        if (setting.name == fenced_url_setting) own.erase({setting.subsection, setting.value});

    SettingsByKey marks;
    for (const auto& setting : valid_config(text).settings) {
        if (!is_remote_url(setting) && setting.name != fenced_url_setting) continue;
        const auto section = section_of(setting.key);
        if (is_remote_url(setting) && own.contains({setting.subsection, setting.value})) continue;
        auto& of_remote = marks[section + ".fencedurl"];
        if (is_remote_url(setting)) of_remote.push_back({.value = setting.value, .key = section + ".fencedUrl"});
    }
    limit_changed_keys(marks.size());
    for (const auto& [key, settings] : marks) replace_key(text, key, settings);
    return text;
}

std::string write_git_config(const std::vector<GitSetting>& settings) {
    std::string text;
    std::string section;
    for (const auto& setting : settings) {
        if (section != section_of(setting.key)) text += section_line(section = section_of(setting.key));
        text += setting_line(setting);
    }
    return text;
}

}  // namespace postern::launcher
