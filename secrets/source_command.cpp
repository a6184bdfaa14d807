#include "secrets/source_command.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/paths/user_folders.hpp"
#include "base/process/outside_program.hpp"
#include "base/text.hpp"

namespace postern::secrets {
namespace {

constexpr auto interpreters =
    std::to_array<std::string_view>({"sh", "bash", "dash", "zsh", "ksh", "fish", "env", "python", "node", "deno", "bun",
                                     "ruby", "perl", "php", "pwsh"});

// Other programs need what is here, such as a bundle of authorities.
constexpr auto public_folders = std::to_array<std::string_view>({"/usr/", "/etc/ssl/", "/etc/pki/"});

bool is_interpreter(const std::filesystem::path& program) {
    const std::string name = program.filename();
    return std::ranges::count(interpreters, name.substr(0, name.find_last_not_of("0123456789.") + 1)) > 0;
}

std::vector<std::string> with_home_expanded(std::vector<std::string> words) {
    for (std::string& word : words) {
        if (word.starts_with("~/")) word = UserFolders::from_environment().home / word.substr(2);
    }
    return words;
}

// With "~/" expanded. Throws Error if they name a script that a fenced command could have written.
std::vector<std::string> checked_words(const policy::FromCommand& command, const WritablePlaces& places) {
    auto words = with_home_expanded(command.words);
    const auto script =
        std::find_if(words.begin() + 1, words.end(), [](const auto& word) { return word.starts_with('/'); });
    if (is_interpreter(words.front()) && script != words.end() && places.reach(*script)) {
        throw Error(
            fmt::format("its command runs {}, which a fenced command can write. Move it out of the workspace and "
                        "the temporary folders",
                        printable(*script)));
    }
    return words;
}

bool could_be_a_value(std::string_view word) {
    const bool is_prose =
        std::ranges::all_of(word, [](char c) { return (c >= 'a' && c <= 'z') || c == '.' || c == ':' || c == ','; });
    return word.size() >= (is_prose ? 2 * limits::shortest_secret : limits::shortest_secret);
}

// The last line of its stderr. The value is not known, so every word that could be one is left out.
std::string last_complaint(std::string_view errors, std::string_view output) {
    const auto lines = split_list(errors, '\n');
    if (lines.empty()) return "";
    std::string text = ", saying:";
    for (const std::string_view word : split_list(lines.back(), ' ')) {
        if (text.size() > 200) break;
        const bool is_withheld = could_be_a_value(word) || output.find(word) != std::string_view::npos;
        text.append(" ").append(is_withheld ? "[...]" : printable(word));
    }
    return text;
}

void protect_arguments(const std::vector<std::string>& words, launcher::FileRequest& request) {
    for (const std::string& word : std::span(words).subspan(1)) {
        const std::string path = word.starts_with('-') ? word.substr(word.find('=') + 1) : word;
        std::error_code ignored;
        if (!path.starts_with('/') || !std::filesystem::is_regular_file(path, ignored)) continue;
        const bool is_public =
            ::access(path.c_str(), X_OK) == 0 ||
            std::ranges::any_of(public_folders, [&](auto folder) { return path.starts_with(folder); });
        (is_public ? request.own_files : request.hide).emplace_back(path);
    }
}

}  // namespace

masking::SecretText run_source_command(const policy::FromCommand& command, const WritablePlaces& places,
                                       const std::stop_token& stop) {
    auto outcome = OutsideProgram(checked_words(command, places), places)
                       .run({.timeout = limits::secret_command_time, .keep_errors = true, .stop = stop});
    masking::SecretText output(std::move(outcome.output));
    const masking::SecretText errors(std::move(outcome.errors));
    if (outcome.succeeded()) return output;
    const std::string ending = outcome.timed_out
                                   ? fmt::format("gave no answer in {} s", limits::secret_command_time.count())
                                   : fmt::format("failed with exit code {}", outcome.ending.code);
    throw Error(fmt::format("its command `{}` {}{}. Run it yourself to see why; it may need a login",
                            printable(command.words.front()), ending,
                            last_complaint(errors.reveal(), output.reveal())));
}

void protect_source_command(const policy::FromCommand& command, launcher::FileRequest& request) {
    const auto places = request.places();
    const auto words = checked_words(command, places);
    request.own_files.push_back(OutsideProgram(words, places).file());
    protect_arguments(words, request);
}

void protect_unused_source_command(const policy::FromCommand& command, launcher::FileRequest& request) {
    const auto words = with_home_expanded(command.words);
    protect_arguments(words, request);
    const char* search_path = std::getenv("PATH");
    if (const auto program = find_program(words.front(), search_path ? search_path : "/usr/bin:/bin", "/")) {
        request.own_files.emplace_back(*program);
    }
}

}  // namespace postern::secrets
