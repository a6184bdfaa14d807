#include "run/approvals/person.hpp"

#include "base/limits.hpp"
#include "base/say.hpp"
#include "run/approvals/board.hpp"
#include "run/approvals/terminal_question.hpp"

namespace postern::run {

// One open question.
class Person::Asking {
public:
    Asking(Person& person, Question question, Reply reply)
        : person_(&person),
          question_(std::move(question)),
          reply_(std::move(reply)),
          posted_(person.board_, person.run_id_, question_.prompt()) {
        if (!person.terminal_ || !person.terminal_->in_foreground()) {
            say("the command wants " + question_.wishes() + ": answer with `postern approve` in a terminal");
        }
        offer();
    }

private:
    // A full-screen command is interrupted only if nobody is watching elsewhere.
    bool belongs_on_terminal() const {
        if (!person_->terminal_ || !person_->terminal_->in_foreground()) return false;
        return !person_->relay_->is_full_screen() || !board_is_attended(person_->board_);
    }

    void offer() {
        if (!on_terminal_ && belongs_on_terminal()) {
            on_terminal_.emplace(*person_->loop_, *person_->terminal_, *person_->relay_, question_.prompt(),
                                 [this](const std::string& line) { answer(line, "terminal"); });
        }
        next_look_ = person_->loop_->after(limits::board_interval, [this] {
            if (const auto typed = posted_.typed_answer()) {
                answer(*typed, "approve");
            } else {
                offer();
            }
        });
    }

    void answer(std::string_view typed, std::string by) const {
        const auto choice = choice_typed(typed, question_);
        const auto reply = reply_;  // which destroys this
        reply({choice, std::move(by), choice == Choice::no ? "the user said no" : ""});
    }

    Person* person_;
    Question question_;
    Reply reply_;
    PostedQuestion posted_;
    std::optional<TerminalQuestion> on_terminal_;
    proxy::EventLoop::Subscription next_look_;
};

Person::Person(proxy::EventLoop& loop, std::filesystem::path board, std::string run_id)
    : loop_(&loop), board_(std::move(board)), run_id_(std::move(run_id)), terminal_(UserTerminal::open()) {
    if (terminal_) relay_.emplace(loop, *terminal_);
}

Answerer Person::answerer() {
    const auto pose = [this](const Question& question, Reply reply) {
        return std::make_shared<Asking>(*this, question, std::move(reply));
    };
    return {.pose = pose, .name = "the user"};
}

}  // namespace postern::run
