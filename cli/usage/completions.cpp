#include "cli/usage/completions.hpp"

#include <fmt/format.h>

#include "base/shell_words.hpp"

namespace postern::cli {
namespace {

bool names_a_file(const Parameter& parameter) {
    const auto& kind = parameter.value_name;
    return kind == "FILE" || kind == "PATH" || kind == "DIR" || kind == "PROGRAM";
}

std::string choice_words(const Parameter& parameter) {
    return fmt::format("{}", fmt::join(parameter.choices, " "));
}

std::string first_sentence(const std::string& help) {
    return help.substr(0, help.find(". "));
}

std::string bash_case(const Subcommand& command) {
    std::string values;
    std::string names = "--help";
    for (const auto& parameter : command.parameters) {
        if (parameter.name.empty()) continue;
        names += ' ' + parameter.name;
        if (parameter.value_name.empty()) continue;
        const auto offer = names_a_file(parameter) ? "" : "compopt +o default; words='" + choice_words(parameter) + "'";
        values += fmt::format("        {}) {} ;;\n", parameter.name, offer);
    }
    return fmt::format(
        "    {})\n        case $previous in\n{}        *) [[ $current == -* ]] && words='{}' ;;\n"
        "        esac ;;\n",
        command.name, values, names);
}

std::string zsh_text(const std::string& help) {
    std::string text;
    for (const char letter : first_sentence(help)) {
        if (std::string_view("[]:\\").find(letter) != std::string_view::npos) text += '\\';
        text += letter;
    }
    return text;
}

std::string zsh_specification(const Parameter& parameter) {
    std::string text = parameter.repeatable ? "*" : "";
    if (!parameter.name.empty()) text += fmt::format("{}[{}]", parameter.name, zsh_text(parameter.help));
    if (parameter.value_name.empty()) return text;
    const auto offer = names_a_file(parameter) ? "_files" : "(" + choice_words(parameter) + ")";
    return fmt::format("{}:{}:{}", text, zsh_text(parameter.value_name), offer);
}

}  // namespace

std::string bash_completion(const CommandLine& line) {
    std::string names;
    std::string cases;
    for (const auto& command : line.subcommands()) {
        if (command.hidden) continue;
        names += command.name + ' ';
        cases += bash_case(command);
    }
    return fmt::format(R"script(_postern() {{
    local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} words='' index
    for ((index = 2; index < COMP_CWORD; index++)); do
        [[ ${{COMP_WORDS[index]}} == -- ]] || continue
        declare -F _command_offset >/dev/null && _command_offset $((index + 1))
        return
    done
    case $((COMP_CWORD == 1)) in 1) words='{}--help --version' ;; *) case ${{COMP_WORDS[1]}} in
{}    esac ;; esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _postern postern
)script",
                       names, cases);
}

std::string zsh_completion(const CommandLine& line) {
    std::string names;
    std::string cases;
    for (const auto& command : line.subcommands()) {
        if (command.hidden) continue;
        names += "    " + shell_word(command.name + ':' + command.summary) + '\n';
        cases += command.name + ") _arguments -S";
        for (const auto& parameter : command.parameters)
            cases += " \\\n    " + shell_word(zsh_specification(parameter));
        cases += command.trailing_command ? " \\\n    '*::command:_normal' ;;\n" : " ;;\n";
    }
    return fmt::format(R"(#compdef postern
local -a subcommands=(
{})
if ((CURRENT == 2)); then
    _describe command subcommands
    return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                       names, cases);
}

std::string fish_completion(const CommandLine& line) {
    std::string script;
    for (const auto& command : line.subcommands()) {
        if (command.hidden) continue;
        script += fmt::format("complete -c postern -f -n __fish_use_subcommand -a {} -d {}\n", command.name,
                              shell_word(command.summary));
        for (const auto& parameter : command.parameters) {
            if (parameter.name.empty()) continue;
            script += fmt::format("complete -c postern -n '__fish_seen_subcommand_from {}' -l {} -d {}", command.name,
                                  parameter.name.substr(2), shell_word(first_sentence(parameter.help)));
            if (!parameter.value_name.empty()) script += names_a_file(parameter) ? " -r" : " -x";
            if (!parameter.choices.empty()) script += " -a " + shell_word(choice_words(parameter));
            script += '\n';
        }
    }
    return script;
}

}  // namespace postern::cli
