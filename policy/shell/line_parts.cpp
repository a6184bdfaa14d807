#include "policy/shell/line_parts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/limits.hpp"
#include "base/process/inner_programs.hpp"
#include "base/shell_words.hpp"
#include "policy/shell/entry_match.hpp"
#include "policy/shell/word_reader.hpp"

namespace postern::policy {
namespace {

// Expands to the part's program if the shell will run a file for `name`, and to nothing for a function, a built-in or
// a missing program, which the shell then treats as it would have. It leaves $? as it was.
std::string part_prefix(const std::string& name) {
    return fmt::format("$(s=$?; case $(command -v -- {} 2>&-) in (*=*) ;; (*/*) command echo {};; esac; exit $s) ",
                       shell_word(name), inner_program::part);
}

std::size_t all_wrappers_size(std::span<const ShellWord> command) {
    std::size_t size = 0;
    while (const auto more = wrapper_size(command.subspan(size))) size += more;
    return size;
}

// The size of `postern run ... --`, which asks for its command by itself.
std::size_t inner_run_size(std::span<const ShellWord> command) {
    if (command.size() < 2 || program_name(command[0]) != "postern" || !command[1].is("run")) return 0;
    const auto dashes = std::ranges::find_if(command, [](const ShellWord& word) { return word.is("--"); });
    return command.end() - dashes > 1 ? dashes - command.begin() + 1 : 0;
}

std::vector<std::string> variables_in(std::string_view text) {
    std::vector<std::string> names;
    for (auto at = text.find('$'); at != std::string_view::npos; at = text.find('$', at + 1)) {
        auto rest = text.substr(at + 1);
        if (rest.starts_with('{')) rest.remove_prefix(1);
        if (const auto size = variable_name_size(rest); size > 0) names.emplace_back(rest.substr(0, size));
    }
    return names;
}

class LineSplitter {
public:
    explicit LineSplitter(const PartTest& is_part) : is_part_(&is_part) {}

    std::string split(std::string_view text, bool in_loop) {
        std::string changed(text);
        const auto line = depth_ < limits::shell_nesting ? read_shell_line(text) : std::nullopt;
        if (!line) return changed;
        ++depth_;
        Edits edits;
        for (const auto& command : line->commands)
            split_command(text, command.words, in_loop || command.in_loop, edits);
        --depth_;
        for (const auto& [start, edit] : edits) changed.replace(start, edit.size, edit.text);
        return changed;
    }

    std::vector<LinePart> parts;

private:
    struct Edit {
        std::size_t size = 0;
        std::string text;
    };
    using Edits = std::map<std::size_t, Edit, std::greater<>>;  // by where they start, the last first

    void split_command(std::string_view text, std::span<const ShellWord> whole, bool in_loop, Edits& edits) {
        const auto wrappers = all_wrappers_size(whole);
        const auto inner_run = inner_run_size(whole.subspan(wrappers));
        const auto words = whole.subspan(wrappers + inner_run);
        const auto& program = words.front();
        if (whole.size() == 2 && whole[0].is("eval") && whole[1].form == ShellWord::Form::literal) {
            split_nested(whole[1], in_loop, edits);
        } else if (const auto nested = find_shell_line(words); nested && inner_run == 0) {
            split_nested(words[*nested], in_loop, edits);
        } else if (program.form == ShellWord::Form::literal && wants(words)) {
            const auto spelling = text.substr(program.start, words.back().end - program.start);
            parts.push_back({{words.begin(), words.end()}, variables_in(spelling), in_loop});
            if (inner_run > 0) return;
            const auto* const runner = std::ranges::find_if(
                whole.data(), &program, [](const ShellWord& word) { return !word.is("exec") && !word.is("command"); });
            edits[program.start] = {0, part_prefix(runner->text)};
        }
    }

    // The line of an inner `postern run` is split when that asks.
    bool wants(std::span<const ShellWord> words) {
        const auto nested = find_shell_line(words);
        if (!nested) return (*is_part_)(words);
        const auto known = parts.size();
        split(words[*nested].text, false);
        const bool has_parts = parts.size() > known;
        parts.resize(known);
        return has_parts;
    }

    void split_nested(const ShellWord& line, bool in_loop, Edits& edits) {
        const auto changed = split(line.text, in_loop);
        if (changed != line.text) edits[line.start] = {line.end - line.start, shell_word(changed)};
    }

    const PartTest* is_part_;
    std::size_t depth_ = 0;
};

// Given after which words of `command` the pattern's earlier words may end, the same for one more.
std::vector<bool> ends_after(const ShellWord& word, std::span<const std::string> command,
                             const std::vector<bool>& before) {
    using enum ShellWord::Form;
    std::vector<bool> after(before.size());
    if (word.form == anything && word.text.empty()) after = before;
    bool is_within = false;
    for (std::size_t index = 0; index < command.size(); ++index) {
        const bool fits = word.form == literal ? command[index] == word.text : command[index].starts_with(word.text);
        const bool goes_on = is_within && (word.form == anything || (word.form == several && fits));
        is_within = goes_on || (before[index] && fits);
        if (is_within) after[index + 1] = true;
    }
    return after;
}

}  // namespace

bool LinePart::admits(std::span<const std::string> command) const {
    std::vector<bool> ends(command.size() + 1);
    ends.front() = true;
    for (const auto& word : words) {
        ends = ends_after(word, command, ends);
        if (std::ranges::count(ends, true) == 0) return false;
    }
    return ends.back();
}

SplitCommand split_command(std::span<const std::string> command, const PartTest& is_part) {
    SplitCommand result{{command.begin(), command.end()}};
    const auto words = as_shell_words(command);
    const auto wrappers = all_wrappers_size(words);
    const auto index = find_shell_line(std::span(words).subspan(wrappers));
    if (!index) return result;
    LineSplitter splitter(is_part);
    auto& line = result.command[wrappers + *index];
    line = splitter.split(line, false);
    if (line.size() > limits::shell_line_bytes) return {{command.begin(), command.end()}};
    result.parts = std::move(splitter.parts);
    return result;
}

}  // namespace postern::policy
