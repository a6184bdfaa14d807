#include "run/approvals/approvals.hpp"

#include <doctest/doctest.h>

#include "base/limits.hpp"

namespace postern::run {
namespace {

// Approvals whose answerers reply only when the test tells them to.
struct HeldQuestions {
    Answerer answerer(const std::string& name) {
        const auto pose = [this, name](const Question& question, Reply given) {
            asked.push_back(name + ' ' + question.hosts.front());
            reply = std::move(given);
            return proxy::EventLoop::Subscription();
        };
        return {pose, std::chrono::seconds(60), name};
    }

    void connect(const std::string& authority) {
        const auto destination = *policy::Destination::parse(authority);
        approvals.ask({&destination}, {}, [this](const policy::Verdict& verdict) { verdicts.push_back(verdict); });
    }

    void answer(Choice choice) { std::exchange(reply, nullptr)({choice, "test", "as told"}); }

    proxy::EventLoop loop;
    audit::AuditLog log{audit::AuditFile::open("/dev/null")};
    std::vector<std::string> asked;
    Reply reply;
    std::vector<policy::Verdict> verdicts;
    Approvals approvals{loop, log, {}, {}, {answerer("first"), answerer("second")}};
};

}  // namespace

TEST_CASE_FIXTURE(HeldQuestions, "questions are put one at a time, and a no goes on to the next answerer") {
    for (const char* authority : {"a.test:443", "a.test:22", "a.test:80"}) connect(authority);
    CHECK(verdicts.empty());
    for (const auto choice : {Choice::no, Choice::run, Choice::no, Choice::no}) answer(choice);
    CHECK(asked == std::vector<std::string>{"first a.test", "second a.test", "first a.test:22", "second a.test:22"});
    REQUIRE(verdicts.size() == 3);
    CHECK(verdicts[0].allowed);
    CHECK(verdicts[1].allowed);
    CHECK_FALSE(verdicts[2].allowed);
    CHECK(verdicts[2].reason == policy::Reason::not_approved);
}

TEST_CASE_FIXTURE(HeldQuestions, "past a limit the answer is no, at once and unasked") {
    SUBCASE("hosts waiting") {
        for (std::size_t host = 0; host <= limits::waiting_questions; ++host)
            connect("h" + std::to_string(host) + ".test:443");
    }
    SUBCASE("connections to one host") {
        for (std::size_t count = 0; count <= limits::connections_on_a_question; ++count) connect("a.test:443");
    }
    SUBCASE("hosts in a run") {
        for (std::size_t host = 0; host < limits::questions_in_a_run; ++host) {
            connect("h" + std::to_string(host) + ".test:443");
            answer(Choice::run);
        }
        verdicts.clear();
        connect("one-more.test:443");
    }
    REQUIRE(verdicts.size() == 1);
    CHECK_FALSE(verdicts.front().allowed);
}

}  // namespace postern::run
