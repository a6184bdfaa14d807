#include "run/commands/choice.hpp"

#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/paths/path_resolver.hpp"
#include "base/process/inner_programs.hpp"
#include "base/process/outside_program.hpp"
#include "base/shell_words.hpp"
#include "base/text.hpp"
#include "policy/saving.hpp"
#include "policy/shell/code_variables.hpp"

namespace postern::run {
namespace {

// For --learn. The first never use the network. The second do what their first argument says.
constexpr std::string_view local_programs =
    ". : [ awk builtin cat cd cp echo eval exit export false grep head kill ls mkdir mv pgrep pkill printf ps pwd read "
    "rm sed "
    "set shopt sleep sort source tail tee test touch trap true unalias unset wait wc";
constexpr std::string_view general_programs = "bash dash git node perl python python3 ruby sh zsh";

bool is_among_names(std::string_view name, std::string_view names) {
    return std::ranges::count(split_list(names, ' '), name) > 0;
}

std::string_view own_variable(const std::string& name) {
    const char* value = std::getenv(name.c_str());
    return value ? value : "";
}

// A line's shell expands a part's words, but does not have the part's secrets.
std::string stand_in_for(std::string_view variable) {
    return fmt::format("postern-{}-placeholder", variable);
}

std::string search_path_of(const Invocation& invocation) {
    const auto changed = invocation.changes.find("PATH");
    const std::string path(changed == invocation.changes.end() ? own_variable("PATH") : changed->second.value_or(""));
    return path.empty() ? "/usr/bin:/bin" : path;
}

// Agents put helpers of their own on PATH, from folders that their file tools can write.
Invocation without_agent_folders(Invocation invocation) {
    const auto path = invocation.changes.find("PATH");
    if (path == invocation.changes.end() || !path->second) return invocation;
    const auto whole = *path->second;
    for (const auto folder : split_list(whole, ':')) {
        const auto holds_it = [&](const auto& agents) { return is_within(folder, agents.value.native()); };
        if (std::ranges::any_of(invocation.agent_folders, holds_it))
            boost::erase_first(*path->second, std::string(folder) + ':');
    }
    return invocation;
}

// Empty if there is none.
std::string variable_that_loads_code(const Invocation& invocation, const WritablePlaces& places) {
    const auto is_writable = [&](std::string_view folder) {
        return folder != inner_program::folder && policy::may_be_planted(folder, places);
    };
    for (const auto& [name, value] : invocation.changes) {
        const auto trusted = invocation.trusted.find(name);
        const auto before =
            trusted == invocation.trusted.end() ? std::string(own_variable(name)) : trusted->second.value_or("");
        if (value && policy::change_loads_code(name, before, *value, is_writable)) return name;
    }
    return {};
}

bool mentions(std::string_view text, const policy::EntryKey& key) {
    constexpr std::string_view separators = " \t\n;&|()`'\"/";
    std::size_t from = 0;
    return std::ranges::all_of(key, [&](const std::string& word) {
        for (auto at = text.find(word, from); at != std::string_view::npos; at = text.find(word, at + 1)) {
            from = at + word.size();
            if ((at == 0 || separators.find(text[at - 1]) != std::string_view::npos) &&
                (from == text.size() || separators.find(text[from]) != std::string_view::npos))
                return true;
        }
        return false;
    });
}

bool fits_by_name(std::span<const policy::ShellWord> command, const policy::EntryKey& key) {
    return policy::command_starts_with(command, key, [](const std::string& /*word*/) { return true; });
}

std::string why_not(const policy::EntryKey& key, const Invocation& invocation, const std::string& variable) {
    if (!invocation.may_gain_entries) return "a command that another one started gains no entry";
    if (!fits_by_name(policy::as_shell_words(invocation.command), key))
        return "it goes only to a simple command that starts with those words, in a line that postern can read: run "
               "that command by itself";
    if (!variable.empty())
        return fmt::format("${} was changed, which could make the program load other code", variable);
    return "the program lies where a command could have written it";
}

policy::EntryKey name_to_learn(const policy::PolicyLayers& layers, const Invocation& invocation) {
    auto words = policy::as_shell_words(invocation.command);
    while (const auto size = policy::wrapper_size(words))
        words.erase(words.begin(), words.begin() + std::ptrdiff_t(size));
    const auto& program = words.front().text;
    const auto file = find_program(program, search_path_of(invocation), invocation.folder);
    const bool is_genuine = file && !policy::may_be_planted(file->native(), layers.writable_places());
    if (!is_genuine && program.find('/') == std::string::npos) return {};
    policy::EntryKey name{is_genuine ? std::string(policy::program_name(words.front())) : program};
    if (!is_among_names(name.front(), general_programs)) return name;
    if (words.size() > 1 && !words[1].text.starts_with('-')) return {name.front(), words[1].text};
    return name.front() == "git" ? name : policy::EntryKey();
}

std::vector<std::string> entry_to_learn(const policy::PolicyLayers& layers, const Invocation& invocation) {
    const auto name = shell_line(name_to_learn(layers, invocation));
    if (name.empty() || !policy::can_be_saved(name) || !policy::literal_words(name)) return {};
    return {"commands", name};
}

// The GitHub Action runs `... bash OPTIONS SCRIPT`, and names the script in a variable. If it has parts, the shell
// gets the split text in another: it may hold secrets, and arguments are logged.
void split_step(EntryChoice& choice, const policy::PartTest& is_part, std::string& text) {
    auto& split = choice.split;
    const auto script = split.command.back();
    if (script.empty() || script != own_variable("POSTERN_STEP_SCRIPT")) return;
    const auto line = read_settings_file(script).value_or("");
    text += line;
    auto inlined = policy::split_command(std::vector<std::string>{"bash", "-c", "--", line}, is_part);
    if (inlined.parts.empty()) return;
    choice.changes["POSTERN_STEP_TEXT"] = inlined.command.back();
    split.command.insert(split.command.end() - 1, {"-c", R"(eval "unset POSTERN_STEP_TEXT; $POSTERN_STEP_TEXT")"});
    split.parts = std::move(inlined.parts);
}

void add_part_secrets(EntryChoice& choice, const policy::PolicyLayers& layers) {
    for (const auto& part : choice.split.parts)
        for (const auto& key : layers.keys())
            if (!part.variables.empty() && fits_by_name(part.words, key))
                std::ranges::copy_if(layers.secret_names(key), std::back_inserter(choice.part_secrets),
                                     [&](const auto& name) { return std::ranges::count(part.variables, name) > 0; });
}

}  // namespace

EntryChoice EntryChoice::make(const policy::PolicyLayers& layers, policy::Subject inherited,
                              const Invocation& invocation) {
    EntryChoice choice{std::move(inherited), {invocation.command}, invocation.changes};
    if (layers.keys().empty() && !invocation.learns_by_command) return choice;
    auto& entries = choice.subject.entries;
    std::string variable;
    if (invocation.may_gain_entries) {
        const auto plain = without_agent_folders(invocation);
        auto found = layers.entries_for(plain.command, search_path_of(plain), plain.folder);
        if (!found.empty()) variable = variable_that_loads_code(plain, layers.writable_places());
        if (!found.empty() && variable.empty()) choice.changes = plain.changes;
        if (variable.empty()) std::ranges::move(found, std::back_inserter(entries));
    }
    auto missing = layers.keys();
    std::erase_if(missing, [&](const auto& key) { return std::ranges::count(entries, key) > 0; });

    std::string text;
    for (const auto& word : invocation.command) text += word + ' ';
    if (invocation.may_gain_entries) {
        const policy::PartTest is_part = [&](std::span<const policy::ShellWord> command) {
            return (invocation.learns_by_command &&
                    !is_among_names(policy::program_name(command.front()), local_programs)) ||
                   std::ranges::any_of(missing, [&](const auto& key) { return fits_by_name(command, key); });
        };
        choice.split = policy::split_command(invocation.command, is_part);
        split_step(choice, is_part, text);
        add_part_secrets(choice, layers);
    }
    if (invocation.learns_by_command && invocation.may_gain_entries)
        choice.learned_as = entry_to_learn(layers, invocation);

    const auto missed = std::ranges::find_if(missing, [&](const auto& key) {
        const auto is_its = [&](const policy::LinePart& part) { return fits_by_name(part.words, key); };
        return mentions(text, key) && std::ranges::none_of(choice.split.parts, is_its);
    });
    if (missed != missing.end())
        choice.near_miss = fmt::format("the entry '{}' of commands: was not used, because {}", shell_line(*missed),
                                       why_not(*missed, invocation, variable));
    return choice;
}

VariableChanges EntryChoice::changes_in(const CommandRequest& request, const Lineage& asker) {
    auto changes = asker.changes;
    for (const auto& [name, value] : request.environment)
        if (const auto given = asker.environment.find(name); given == asker.environment.end() || given->second != value)
            changes[name] = value;
    // Agents give a server few variables, and it needs those of its fence.
    if (request.kind == CommandRequest::Kind::server) return changes;
    for (const auto& [name, value] : asker.environment)
        if (!request.environment.contains(name) && value != stand_in_for(name)) changes[name].reset();
    return changes;
}

void EntryChoice::complete(launcher::FenceSpec& spec) const {
    auto& environment = spec.environment;
    const auto own = environment;
    const auto with_placeholders = [&](std::string text) {
        if (text.find("-placeholder") == std::string::npos) return text;
        for (const auto& [name, value] : own) boost::replace_all(text, stand_in_for(name), value);
        return text;
    };
    for (auto& word : spec.arguments) word = with_placeholders(std::move(word));
    const auto path = environment.try_emplace("PATH", "/usr/bin:/bin").first;
    path->second += fmt::format(":{}", inner_program::folder);
    for (const auto& [name, value] : changes) {
        if (value) {
            environment[name] = with_placeholders(*value);
        } else {
            environment.erase(name);
        }
    }
    for (const auto& name : part_secrets) environment.try_emplace(name, stand_in_for(name));
    spec.has_inner_program = true;
}

}  // namespace postern::run
