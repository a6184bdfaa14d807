#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/say.hpp"
#include "cli/commands.hpp"
#include "launcher/refusal.hpp"
#include "run/approvals/board.hpp"

namespace postern::cli {
namespace {

// Waits one interval at most, and gives poll()'s events.
int stdin_events(std::chrono::milliseconds wait) {
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
    ::poll(&input, 1, static_cast<int>(wait.count()));
    return input.revents;
}

// Byte by byte, so that the next answer stays in a pipe. No result at the end of the input.
std::optional<std::string> read_typed_line() {
    std::string line;
    for (char letter = 0; letter != '\n'; line += letter) {
        if (TEMP_FAILURE_RETRY(::read(STDIN_FILENO, &letter, 1)) != 1)
            return line.empty() ? std::nullopt : std::optional(line);
    }
    return line;
}

void show_text(std::string_view text) {
    write_all(STDOUT_FILENO, text, "stdout");
}

// Returns false at the end of the input.
bool put_to_person(const std::filesystem::path& question) {
    const auto prompt = run::prompt_of(question);
    if (!prompt) return true;
    ::tcflush(STDIN_FILENO, TCIFLUSH);  // what was typed earlier is no answer to this
    show_text(*prompt);
    while (stdin_events(limits::board_interval) == 0) {
        if (run::prompt_of(question)) continue;
        show_text("\npostern: that question is closed\n");
        return true;
    }
    const auto typed = read_typed_line();
    if (!typed || !::isatty(STDIN_FILENO)) show_text("\n");
    if (typed && !run::give_answer(question, *typed)) show_text("postern: too late: that question is closed\n");
    return typed.has_value();
}

// Waits one interval. Lines in a pipe or a file stay there for the questions to come.
bool input_goes_on() {
    if (::isatty(STDIN_FILENO)) return stdin_events(limits::board_interval) == 0 || read_typed_line();
    ::poll(nullptr, 0, static_cast<int>(limits::board_interval.count()));
    const int events = stdin_events({});
    int unread = 0;
    return events == 0 || (::ioctl(STDIN_FILENO, FIONREAD, &unread) == 0 && unread > 0);
}

int answer_questions(const std::filesystem::path& board) {
    launcher::refuse_inside_fence();
    const auto presence = run::attend_board(board);
    say("waiting for questions from runs started with --ask; Ctrl-D ends this");
    for (;;) {
        const auto questions = run::open_questions(board);
        if (!(questions.empty() ? input_goes_on() : put_to_person(questions.front()))) return 0;
    }
}

int list_questions(const std::filesystem::path& board) {
    const auto questions = run::open_questions(board);
    if (questions.empty()) say("no question is open");
    for (const auto& question : questions) {
        if (const auto prompt = run::prompt_of(question)) show_text(prompt->substr(0, prompt->rfind('\n') + 1));
    }
    return 0;
}

}  // namespace

void add_approve_command(CommandLine& line) {
    auto& command = line.add("approve", "Answer, from another terminal, the questions of runs started with --ask");
    command.description =
        "Shows each open question of your runs and reads the answer: y for this run, o for once, a for always, "
        "anything else for no. While it runs, a full-screen command's questions appear only here.";
    auto& list = command.state<bool>();
    command.flag("--list", "Print the open questions and exit", list);
    command.example("postern approve", "Wait for questions until Ctrl-D");
    command.example("echo y | postern approve", "Say yes to the next question");
    command.action = [&list] {
        const auto board = run::board_folder(UserFolders::from_environment());
        return list ? list_questions(board) : answer_questions(board);
    };
}

}  // namespace postern::cli
