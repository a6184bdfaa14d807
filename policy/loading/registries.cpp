#include "policy/loading/registries.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/credentials/credentials.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/paths/private_folder.hpp"
#include "base/process/outside_program.hpp"
#include "base/replace_file.hpp"
#include "base/shell_words.hpp"
#include "base/text.hpp"
#include "policy/layers/project.hpp"

namespace postern::policy {
namespace {

using Texts = std::vector<std::string>;

// No variable may open a host, and tools that run scripts put the workspace's settings into variables.
Environment environment_to_ask_in(const RegistrySource& source) {
    auto environment = current_environment();
    std::erase_if(environment, [&](const auto& variable) {
        return std::ranges::any_of(
            source.unset, [&](const auto& start) { return lowered(variable.first).starts_with(lowered(start)); });
    });
    for (const auto& [name, value] : source.environment) environment[name] = value;
    return environment;
}

class RegistryQuestion {
public:
    // The program runs in /, so it finds no project's settings.
    RegistryQuestion(const RegistrySource& source, const WritablePlaces& places)
        : source_(&source), environment_(environment_to_ask_in(source)), program_(source.ask, places, environment_) {}

    // The record has one value a line: the fingerprint, the files that the program named, and the registries.
    Texts answer(const std::filesystem::path& record) const {
        const auto kept = read_policy_if_present(record).value_or("");
        if (const auto lines = split_list(kept, '\n'); !lines.empty()) {
            const auto urls =
                std::find_if(lines.begin() + 1, lines.end(), [](auto line) { return !line.starts_with('/'); });
            if (lines.front() == fingerprint({lines.begin() + 1, urls})) return {urls, lines.end()};
        }
        const auto output = ask();
        const auto files = source_->files_pattern.empty() ? Texts() : captures_of(source_->files_pattern, output);
        auto urls = source_->search(output);
        auto text = fingerprint(files) + '\n';
        for (const auto& file : files) text += file + '\n';
        for (const auto& url : urls) text += url + '\n';
        try {
            make_private_folder(record.parent_path());
            replace_file(record, text);
        } catch (const Error&) {
            return urls;  // with a read-only home, each launch asks
        }
        return urls;
    }

private:
    std::string ask() const {
        const auto outcome = program_.run({.keep_errors = true});
        if (outcome.succeeded()) return outcome.output;
        if (!source_->required && !outcome.timed_out) return "";
        throw Error(printable(
            fmt::format("'{}' failed: {}", shell_line(source_->ask), trimmed(outcome.errors).substr(0, 300))));
    }

    std::string fingerprint(Texts files) const {
        struct stat program{};
        checked(::stat(program_.file().c_str(), &program), program_.file().native());
        auto state = fmt::format("{} {} {}", program_.file().native(), program.st_ctime, shell_line(source_->patterns));
        files.insert(files.end(), source_->files.begin(), source_->files.end());
        for (const auto& file : files) {
            const auto text = text_of_settings(file);
            state += fmt::format("\n{} {}", text.size(), text);
            // As in registry=${MIRROR}. A token changes often and names no host.
            for (const auto& [name, value] : environment_)
                if (text.find("${" + name) != std::string::npos && !is_credential_name(name)) state += '\n' + value;
        }
        return sha256_hex(state);
    }

    const RegistrySource* source_;
    Environment environment_;
    OutsideProgram program_;
};

}  // namespace

std::vector<std::string> find_registries(const RegistrySource& source, const UserFolders& folders,
                                         const WritablePlaces& places) {
    if (source.ask.empty()) {
        auto believed = source;
        std::erase_if(believed.files, [&](const auto& file) { return places.reach(file); });
        return believed.search_files();
    }
    std::optional<RegistryQuestion> question;
    try {
        question.emplace(source, places);
        return question->answer(folders.state / "registries" / sha256_hex(shell_line(source.ask)).substr(0, 16));
    } catch (const Error& error) {
        if (!question && !source.required) return {};  // it is not installed
        throw Error(
            fmt::format("cannot ask {} for your registry: {}; name the registry after the preset, as in NAME@HOST",
                        source.ask.front(), error.what()));
    }
}

PresetContext preset_context_at(const Site& site, const std::function<WritablePlaces()>& places) {
    return {site.folders, site.workspace,
            [folders = site.folders, places](const RegistrySource& source) {
                return find_registries(source, folders, places());
            },
            [places](const std::filesystem::path& file) { return places().reach(file); }};
}

}  // namespace postern::policy
