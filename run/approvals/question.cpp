#include "run/approvals/question.hpp"

#include <fmt/format.h>

#include "audit/caller.hpp"
#include "base/json_writer.hpp"
#include "base/limits.hpp"
#include "base/shell_words.hpp"
#include "base/text.hpp"

namespace postern::run {

std::string Question::wishes() const {
    std::vector<std::string> parts;
    if (!hosts.empty()) parts.push_back(fmt::format("to reach {}", fmt::join(hosts, ", ")));
    if (!repos.empty()) parts.push_back(fmt::format("to write to the repository {}", fmt::join(repos, ", ")));
    if (!write.empty()) parts.push_back(fmt::format("to write {}", fmt::join(write, ", ")));
    if (unconfined) parts.emplace_back("to run unconfined, with all of your network, files and credentials");
    return printable(fmt::format("{}", fmt::join(parts, " and ")));
}

std::string Question::prompt() const {
    auto line = shell_line(command);
    if (const auto shown = limits::question_command_bytes; line.size() > shown) {
        line = fmt::format("{} [and {} more bytes]", line.substr(0, shown), line.size() - shown);
    }
    const auto asker = process ? fmt::format("postern: through {}\n", printable(audit::process_text(*process))) : "";
    // What is asked for comes last, where a long command cannot push it off the screen.
    return fmt::format(
        "postern: the command {}\npostern: in {}\n{}postern: wants {}\npostern: allow it: {}? ", printable(line),
        printable(cwd), asker, wishes(),
        before_start ? "[y]es for this command, or [N]o" : "[y]es for this run, [o]nce, [a]lways, or [N]o");
}

std::string Question::json() const {
    // A reviewer that knows nothing of `repos` must not take this for a question about nothing.
    auto reached = hosts;
    for (const auto& repo : repos) reached.push_back("repo:" + repo);
    std::string text;
    JsonObject object(text);
    object.texts("command", command)
        .text("cwd", cwd)
        .texts("hosts", reached)
        .texts("repos", repos)
        .texts("write", write);
    object.boolean("unconfined", unconfined).boolean("before_start", before_start);
    audit::write_process(object, process);
    object.close();
    return text + '\n';
}

std::string_view choice_name(Choice choice) {
    switch (choice) {
        case Choice::once:
            return "once";
        case Choice::run:
            return "run";
        case Choice::always:
            return "always";
        case Choice::no:
            break;
    }
    return "no";
}

Choice choice_typed(std::string_view line, const Question& question) {
    const auto word = lowered(trimmed(line));
    if (word == "y" || word == "yes") return Choice::run;
    if (question.before_start) return Choice::no;
    if (word == "o" || word == "once") return Choice::once;
    if (word == "a" || word == "always") return Choice::always;
    return Choice::no;
}

}  // namespace postern::run
