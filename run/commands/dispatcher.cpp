#include "run/commands/dispatcher.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>

#include "base/limits.hpp"

namespace postern::run {
namespace {

Fd listen_for_commands(const launcher::SocketSource& sockets) {
    Fd listener = sockets.open(AF_UNIX, SOCK_STREAM);
    sockaddr_un address{AF_UNIX};
    command_socket_name.copy(&address.sun_path[0], sizeof address.sun_path);
    if (!listener ||
        ::bind(listener.get(), reinterpret_cast<const sockaddr*>(&address),
               sizeof address.sun_family + command_socket_name.size()) < 0 ||
        ::listen(listener.get(), SOMAXCONN) < 0)
        throw_errno("cannot listen for commands inside the fence");
    return listener;
}

}  // namespace

Dispatcher::Dispatcher(proxy::EventLoop& loop, Spawner& spawner, const secrets::Secrets& secrets,
                       std::optional<Answerer> person, bool is_learning)
    : loop_(&loop),
      spawner_(&spawner),
      secrets_(&secrets),
      person_(std::move(person)),
      ports_(loop),
      is_learning_(is_learning) {}

void Dispatcher::serve(const launcher::SocketSource& sockets, Joining joining) {
    admit(own_fence, Fd(checked(::fcntl(sockets.descriptor(), F_DUPFD_CLOEXEC, 0), "cannot keep the fence's channel")),
          std::move(joining));
}

Dispatcher::Traffic Dispatcher::finish() {
    is_finishing_ = true;
    next_worker_.reset();
    for (auto& [id, member] : members_) {
        member.accepting.reset();
        member.question.reset();
        if (id != own_fence) ::shutdown(member.worker.descriptor(), SHUT_WR);  // fails only if it has gone already
    }
    if (members_.size() > 1) {
        const auto deadline = loop_->after(limits::commands_end_time, [this] { loop_->stop(); });
        loop_->run();
    }
    traffic_.of_parts = members_[own_fence].of_parts.value_or(audit::Tally());
    members_.clear();
    spawner_->stop();
    return std::move(traffic_);
}

void Dispatcher::admit(Id id, Fd sockets, Joining joining) {
    const auto source = std::make_shared<launcher::SocketSource>(launcher::Channel(std::move(sockets)));
    auto& member = members_[id];
    member.lineage = std::move(joining.lineage);
    member.of_parts.emplace();
    member.listener = listen_for_commands(*source);
    member.accepting = loop_->when_readable(member.listener.get(), [this, id] { accept(id); });
    member.sharing = ports_.add(source, joining.shares_ports);
    prepare_worker_soon();
}

// Not while the command that has just joined is loading, which needs the processors more.
void Dispatcher::prepare_worker_soon() {
    constexpr std::chrono::milliseconds delay{3};
    next_worker_ = loop_->after(delay, [this] {
        try {
            spawner_->prepare_worker();
        } catch (const Error&) {
            return;  // the next command tries again, and is told why
        }
    });
}

void Dispatcher::accept(Id asker) {
    auto& from = members_.at(asker);
    const launcher::Channel client(Fd(::accept4(from.listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)));
    if (client.descriptor() < 0) {
        if (errno != EMFILE && errno != ENFILE) return;
        // The client waits in the queue until there are descriptors again.
        from.accepting = loop_->after(limits::shared_ports_interval, [this, asker, &from] {
            from.accepting = loop_->when_readable(from.listener.get(), [this, asker] { accept(asker); });
        });
        return;
    }
    const Id id = ++last_id_;
    try {
        check_room(asker);
        Member member{asker, asker == own_fence ? id : from.branch, spawner_->take_worker()};
        member.worker.send(launcher::Topic::command, Assignment{from.lineage, secrets_->known_values()},
                           {client.descriptor()});
        member.reading = loop_->when_readable(member.worker.descriptor(), [this, id] { hear(id); });
        members_.emplace(id, std::move(member));
    } catch (const Error&) {
        client.send_failure();
    }
}

void Dispatcher::check_room(Id asker) const {
    if (members_.size() > limits::commands_at_once)
        throw Error(fmt::format("{} commands are running, which is the limit", limits::commands_at_once));
    const auto branch = members_.at(asker).branch;
    const auto is_below = [&](const auto& member) { return member.second.branch == branch && member.first != branch; };
    if (asker != own_fence &&
        std::cmp_greater_equal(std::ranges::count_if(members_, is_below), limits::commands_below_one))
        throw Error(fmt::format("this command is running {} others, which is the limit", limits::commands_below_one));
}

void Dispatcher::hear(Id id) {
    auto& member = members_.at(id);
    if (!member.worker.has_news()) return;
    try {
        auto message = member.worker.receive();
        if (!message) {
            remove(id);
        } else if (message->topic == launcher::Topic::stopped) {
            stop(id, message->read<std::string>());
        } else if (message->topic == launcher::Topic::outcome) {
            add_traffic(member, message->read<CommandTraffic>());
        } else if (message->topic == launcher::Topic::claim) {
            member.worker.send(launcher::Topic::claim, claim(member, message->read<std::vector<std::size_t>>()));
        } else if (message->topic == launcher::Topic::question) {
            pose(member, message->read<Question>(), std::move(message->descriptors.at(0)));
        } else if (message->topic == launcher::Topic::exited) {
            member.worker.send(launcher::Topic::exited,
                               counts_of(std::exchange(member.of_parts, {}).value_or(audit::Tally())));
        } else if (!is_finishing_) {
            admit(id, std::move(message->descriptors.at(0)), message->read<Joining>());
            member.worker.send(launcher::Topic::join);
        }
    } catch (const Error&) {  // as when descriptors run out: that command fails, and no other
        member.worker.send_failure();
    }
}

void Dispatcher::remove(Id id) {
    for (const Id stopper : members_.at(id).stoppers)
        if (members_.contains(stopper)) members_.at(stopper).worker.send(launcher::Topic::stopped);
    members_.erase(id);
    if (is_finishing_ && members_.size() == 1) loop_->stop();
}

void Dispatcher::stop(Id stopper, const std::string& run_id) {
    const auto found = std::ranges::find_if(members_, [&](const auto& member) {
        return member.first != own_fence && member.second.listener && member.second.lineage.run_id == run_id;
    });
    if (found == members_.end()) throw Error("no command with that id is running");
    found->second.stoppers.push_back(stopper);
    ::shutdown(found->second.worker.descriptor(), SHUT_WR);  // fails only if it has gone already
}

bool Dispatcher::claim(const Member& member, const std::vector<std::size_t>& parts) {
    const auto asker = members_.find(member.asker);
    return asker != members_.end() && std::ranges::any_of(parts, [&](std::size_t part) {
               return asker->second.lineage.parts.at(part).repeats || asker->second.used_parts.insert(part).second;
           });
}

// The worker withdraws the question by closing its channel.
void Dispatcher::pose(Member& member, const Question& question, Fd channel) {
    member.question.reset();
    member.asking = launcher::Channel(std::move(channel));
    member.withdrawal = loop_->when_readable(member.asking.descriptor(), [&member] {
        member.question.reset();
        member.withdrawal.reset();
    });
    const auto host = question.before_start ? "" : question.hosts.at(0);
    if (const auto known = lasting_answers_.find(host); known != lasting_answers_.end()) {
        member.asking.send(launcher::Topic::question, known->second);
    } else if (person_ && !is_finishing_) {
        member.question = person_->pose(question, [this, &member, host](const Answer& answer) {
            if (answer.choice == Choice::always) lasting_answers_[host] = answer;
            member.asking.send(launcher::Topic::question, answer);
            member.question.reset();
        });
    }
}

// Replies whether the line that this is a part of will say what was blocked.
void Dispatcher::add_traffic(Member& member, const CommandTraffic& traffic) {
    const auto line = members_.find(member.asker);
    const bool is_for_line = traffic.is_part && line != members_.end() && line->second.of_parts;
    auto counts = traffic.counts;
    const auto is_learned = [](const TrafficCount& count) { return count.kind == TrafficCount::Kind::learned; };
    const auto is_file = [](const TrafficCount& count) { return count.kind == TrafficCount::Kind::file; };
    if (traffic.is_agents_hook && !is_learning_) add_counts(traffic_.of_hooks, counts);
    if (is_learning_ && (std::ranges::any_of(counts, is_learned) || std::ranges::any_of(counts, is_file))) {
        const bool has_room = traffic_.learned.size() < limits::report_hosts;
        add_counts(traffic_.learned[has_room ? traffic.name : policy::EntryKey()], counts);
        std::erase_if(counts, [&](const auto& count) { return is_learned(count) || (is_file(count) && !is_for_line); });
    }
    add_counts(is_for_line ? *line->second.of_parts : traffic_.of_commands, counts);
    if (!is_finishing_) member.worker.send(launcher::Topic::outcome, is_for_line);
}

}  // namespace postern::run
