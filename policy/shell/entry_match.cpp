#include "policy/shell/entry_match.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "policy/shell/code_variables.hpp"

namespace postern::policy {
namespace {

// Options that leave a program's purpose alone. The lists are separated by spaces.
struct PlainOptions {
    std::string_view program;
    std::string_view flags;
    std::string_view with_value;
    std::size_t operands = 0;  // of a wrapper, before the command
};

constexpr auto wrapper_programs = std::to_array<PlainOptions>({
    {"command", "", ""},
    {"env", "", "-u --unset"},
    {"exec", "", ""},
    {"nice", "", "-n --adjustment"},
    {"nohup", "", ""},
    {"stdbuf", "", "-i -o -e"},
    {"time", "-p -v", "-f"},
    {"timeout", "--foreground --preserve-status -v --verbose", "-k --kill-after -s --signal", 1},
});

// These may stand between a program and the rest of an entry's words.
constexpr auto options_before_subcommand = std::to_array<PlainOptions>({
    {"cargo", "-q --quiet -v --verbose --locked", ""},
    {"git", "-P --no-pager --no-optional-locks", "-C"},
    {"go", "", "-C"},
    {"npm", "-s --silent -q --quiet", "--prefix -w --workspace"},
    {"pip", "-q --quiet -v --verbose --no-cache-dir --disable-pip-version-check", ""},
    {"pip3", "-q --quiet -v --verbose --no-cache-dir --disable-pip-version-check", ""},
    {"pnpm", "-r --recursive -s --silent", "-C --dir -F --filter"},
    {"uv", "-q --quiet", "--directory --project"},
    {"yarn", "-s --silent", "--cwd"},
});

// Shell options that run nothing and leave the meaning of a line alone.
constexpr std::string_view plain_shell_letters = "CEcefluvxo";
constexpr std::string_view plain_shell_flags = "--login --noprofile --norc --posix";
constexpr std::string_view plain_shell_settings = "errexit errtrace noclobber noglob nounset pipefail verbose xtrace";

bool is_listed(std::string_view word, std::string_view list) {
    return std::ranges::count(split_list(list, ' '), word) > 0;
}

// As in -lc or -eo. The o takes the next word, so it must come last.
bool are_plain_shell_letters(std::string_view word) {
    return word.size() > 1 && word.find_first_not_of(plain_shell_letters, 1) == std::string_view::npos &&
           word.find('o') >= word.size() - 1;
}

bool is_one_word(const ShellWord& word) {
    return word.form <= ShellWord::Form::one;
}

// How many words the plain option at the start of `words` takes, or 0.
std::size_t plain_option_size(std::span<const ShellWord> words, const PlainOptions& options) {
    if (words.empty() || words.front().form != ShellWord::Form::literal) return 0;
    const std::string_view text = words.front().text;
    if (is_listed(text, options.with_value)) return words.size() > 1 ? 2 : 0;
    const auto name = text.substr(0, text.starts_with("--") ? text.find('=') : 2);
    return is_listed(text, options.flags) || is_listed(name, options.with_value) ? 1 : 0;
}

bool starts_directly_with(std::span<const ShellWord> command, const EntryKey& key, const ProgramCheck& is_genuine) {
    const auto name = program_name(command.front());
    // Whoever writes ./build.sh in a policy means that file, wherever it lies.
    const bool names_file = key.front().find('/') != std::string::npos;
    if (names_file ? !command.front().is(key.front()) : name != key.front()) return false;
    const auto* const options = std::ranges::find(options_before_subcommand, name, &PlainOptions::program);
    const auto is_word = [](const std::string& wanted, const ShellWord& word) { return word.is(wanted); };
    const auto wanted = std::span(key).subspan(1);
    for (auto rest = command.subspan(1); rest.size() >= wanted.size();) {
        if (std::ranges::equal(wanted, rest.first(wanted.size()), is_word))
            return names_file || is_genuine(command.front().text);
        const auto skipped = options == options_before_subcommand.end() ? 0 : plain_option_size(rest, *options);
        if (skipped == 0) break;
        rest = rest.subspan(skipped);
    }
    return false;
}

bool sets_code_variable(const ShellWord& word) {
    const auto equals = word.text.find('=');
    return equals != std::string::npos && may_load_code(word.text.substr(0, equals));
}

bool starts_with_key(std::span<const ShellWord> command, const EntryKey& key, const ProgramCheck& is_genuine,
                     std::size_t depth) {
    if (command.empty() || depth > limits::shell_nesting) return false;
    if (starts_directly_with(command, key, is_genuine)) return true;
    const auto& program = command.front();
    if (const auto size = wrapper_size(command); size > 0) {
        const bool is_built_in = depth > 0 && (program.is("exec") || program.is("command"));
        // An expansion could hide an option.
        const auto is_doubtful = [](const ShellWord& word) {
            return word.form != ShellWord::Form::literal || sets_code_variable(word);
        };
        return std::ranges::none_of(command.first(size), is_doubtful) &&
               starts_with_key(command.subspan(size), key, is_genuine, depth + 1) &&
               (is_built_in || is_genuine(program.text));
    }
    const auto index = find_shell_line(command);
    const auto line = index ? read_shell_line(command[*index].text) : std::nullopt;
    return line && line->is_one_command && starts_with_key(line->commands.front().words, key, is_genuine, depth + 1) &&
           is_genuine(program.text);
}

}  // namespace

std::vector<ShellWord> as_shell_words(std::span<const std::string> command) {
    std::vector<ShellWord> words;
    words.reserve(command.size());
    for (const auto& word : command) words.push_back({word});
    return words;
}

std::string_view program_name(const ShellWord& word) {
    if (word.form != ShellWord::Form::literal) return {};
    return std::string_view(word.text).substr(word.text.rfind('/') + 1);
}

std::optional<std::size_t> find_shell_line(std::span<const ShellWord> command) {
    if (command.empty() || !is_listed(program_name(command.front()), "sh bash dash zsh")) return {};
    bool takes_line = false;
    bool takes_setting = false;
    bool options_ended = false;
    for (std::size_t index = 1; index < command.size() && command[index].form == ShellWord::Form::literal; ++index) {
        const std::string_view word = command[index].text;
        if (std::exchange(takes_setting, false)) {
            if (!is_listed(word, plain_shell_settings)) return {};
        } else if (options_ended || (!word.starts_with('-') && !word.starts_with('+'))) {
            return takes_line ? std::optional(index) : std::nullopt;
        } else if (word == "--") {
            options_ended = true;
        } else if (!is_listed(word, plain_shell_flags)) {
            if (!are_plain_shell_letters(word)) return {};
            takes_setting = word.ends_with('o');
            takes_line = takes_line || (word.front() == '-' && word.find('c') != std::string_view::npos);
        }
    }
    return {};
}

std::size_t wrapper_size(std::span<const ShellWord> command) {
    if (command.empty()) return 0;
    const auto* const wrapper =
        std::ranges::find(wrapper_programs, program_name(command.front()), &PlainOptions::program);
    if (wrapper == wrapper_programs.end()) return 0;
    std::size_t size = 1;
    while (const auto more = plain_option_size(command.subspan(size), *wrapper)) size += more;
    if (size < command.size() && command[size].text.starts_with('-')) return 0;
    size += wrapper->operands;
    while (wrapper->program == "env" && size < command.size() && command[size].text.find('=') != std::string::npos)
        ++size;
    return size < command.size() && std::ranges::all_of(command.first(size), is_one_word) ? size : 0;
}

bool command_starts_with(std::span<const ShellWord> command, const EntryKey& key, const ProgramCheck& is_genuine) {
    return starts_with_key(command, key, is_genuine, 0);
}

}  // namespace postern::policy
