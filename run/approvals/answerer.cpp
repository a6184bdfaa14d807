#include "run/approvals/answerer.hpp"

#include <list>

#include "base/error.hpp"

namespace postern::run {
namespace {

class QuestionQueue {
public:
    struct Entry {
        Question question;
        Reply reply;
    };
    using Place = std::list<Entry>::iterator;

    QuestionQueue(proxy::EventLoop& loop, Answerer answerer) : loop_(&loop), answerer_(std::move(answerer)) {}

    Place add(Entry entry) {
        if (waiting_.empty()) pose_first_soon();
        return waiting_.insert(waiting_.end(), std::move(entry));
    }

    void remove(Place place) {
        const bool was_open = place == waiting_.begin();
        waiting_.erase(place);
        if (was_open) open_.reset();
        if (was_open && !waiting_.empty()) pose_first_soon();
    }

private:
    void pose_first_soon() {
        next_ = loop_->after({}, [this] {
            if (waiting_.empty()) return;
            const auto first = waiting_.front();
            try {
                open_ = answerer_.pose(first.question, first.reply);
            } catch (const Error& error) {
                first.reply({Choice::no, "nobody", error.what()});
            }
        });
    }

    proxy::EventLoop* loop_;
    Answerer answerer_;
    std::list<Entry> waiting_;  // the first is open
    proxy::EventLoop::Subscription next_;
    proxy::EventLoop::Subscription open_;
};

}  // namespace

Answerer one_at_a_time(proxy::EventLoop& loop, Answerer answerer) {
    const auto queue = std::make_shared<QuestionQueue>(loop, answerer);
    answerer.pose = [queue](const Question& question, Reply reply) {
        const auto place = queue->add({question, std::move(reply)});
        return proxy::EventLoop::Subscription(queue.get(), [queue, place](void* /*queue*/) { queue->remove(place); });
    };
    return answerer;
}

}  // namespace postern::run
