#include "run/signing/signer.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/kernel_files.hpp"
#include "base/limits.hpp"
#include "base/process/inner_programs.hpp"
#include "base/process/outside_program.hpp"
#include "base/process/signals.hpp"
#include "base/say.hpp"
#include "launcher/plan/layout.hpp"
#include "run/signing/agent_protocol.hpp"
#include "run/signing/gpg_stand_in.hpp"

namespace postern::run {
namespace {

constexpr const char* signer_socket = "agent";
constexpr const char* signature_file = "signature";
constexpr int client_patience_ms = 5000;
constexpr int agent_patience_ms = std::chrono::milliseconds(limits::signing_time).count();

void add_git_setting(Environment& environment, const std::string& key, const std::string& value) {
    auto& count = environment["GIT_CONFIG_COUNT"];
    unsigned index = 0;
    std::from_chars(count.data(), count.data() + count.size(), index);
    count = std::to_string(index + 1);
    environment[fmt::format("GIT_CONFIG_KEY_{}", index)] = key;
    environment[fmt::format("GIT_CONFIG_VALUE_{}", index)] = value;
}

// A commit, a tag, or a push's certificate.
bool is_gits_payload(std::string_view payload) {
    return payload.starts_with("tree ") || payload.starts_with("object ") ||
           payload.starts_with("certificate version ");
}

}  // namespace

Signer::Signer(WritablePlaces places)
    : places_(std::move(places)),
      folder_("/tmp/postern-signing-XXXXXX"),
      listener_(checked(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "socket")),
      stopped_(checked(::eventfd(0, EFD_CLOEXEC), "eventfd")) {
    if (const char* agent = std::getenv("SSH_AUTH_SOCK")) agent_.reset(::open(agent, O_PATH | O_CLOEXEC));
    if (!::mkdtemp(folder_.data())) throw_errno("cannot make a folder in /tmp for --sign-commits");
    folder_place_.reset(checked(::open(folder_.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC), "cannot open " + folder_));
    const auto address = unix_address(join_path(folder_, signer_socket));
    if (::bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        ::listen(listener_.get(), SOMAXCONN) != 0)
        throw_errno("cannot listen in " + folder_);
    thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
}

Signer::~Signer() {
    thread_.request_stop();
    ::eventfd_write(stopped_.get(), 1);
    thread_.join();
    for (const auto* name : {signer_socket, signature_file}) ::unlinkat(folder_place_.get(), name, 0);
    ::rmdir(folder_.c_str());
}

void Signer::complete(launcher::FileRequest& request) const {
    request.sockets.emplace_back(join_path(folder_, signer_socket));
    request.own_files.emplace_back(folder_);
}

void Signer::complete(launcher::FenceSpec& spec, const launcher::FilePlan& plan) const {
    const auto socket = join_path(folder_, signer_socket);
    auto& agent = spec.environment["SSH_AUTH_SOCK"];
    const auto& allowed = plan.layout().sockets;
    if (!agent.starts_with('/') || !launcher::is_within_any(Resolver()(agent).path, allowed)) agent = socket;
    spec.environment[signer_variable] = socket;
    add_git_setting(spec.environment, "gpg.program", inner_program::gpg);
    spec.has_inner_program = true;
}

// One request at a time. ssh keeps its connection open while it does other things, so that holds nobody up.
void Signer::serve(const std::stop_token& stop) try {
    block_all_signals();
    std::vector<Fd> clients;
    while (!stop.stop_requested()) {
        std::vector<pollfd> waits{{stopped_.get(), POLLIN}, {listener_.get(), POLLIN}};
        for (const auto& client : clients) waits.push_back({client.get(), POLLIN});
        checked(TEMP_FAILURE_RETRY(::poll(waits.data(), waits.size(), -1)), "poll");
        for (std::size_t index = 0; index < clients.size(); ++index) {
            if (waits[index + 2].revents == 0) continue;
            const int client = clients[index].get();
            const auto message = agent_protocol::receive_message(client, stopped_.get(), client_patience_ms);
            if (!message || !agent_protocol::send_message(client, answer(*message, stop))) clients[index].reset();
        }
        std::erase_if(clients, [](const Fd& client) { return !client; });
        if (waits[1].revents == 0) continue;
        if (clients.size() == limits::signing_clients) clients.erase(clients.begin());
        clients.emplace_back(
            checked(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK), "accept"));
    }
} catch (const std::exception& error) {
    listener_.reset();
    say(fmt::format("git can sign no more: {}", error.what()));
}

std::string Signer::answer(std::string_view message, const std::stop_token& stop) {
    if (message == std::string(1, agent_protocol::list_keys) || agent_protocol::asks_for_git_signature(message))
        return ask_agent(message);
    if (message.starts_with(agent_protocol::extension)) {
        message.remove_prefix(1);
        const auto task = agent_protocol::take_string(message);
        const auto subject = agent_protocol::take_string(message);
        const auto payload = agent_protocol::take_string(message);
        if (payload && (task == agent_protocol::gpg_sign || task == agent_protocol::gpg_verify))
            return run_gpg(*task, *subject, *payload, stop);
    } else {
        say_once(
            "refused a request to your SSH agent: --sign-commits allows only git's signatures; fix: --allow-socket "
            "\"$SSH_AUTH_SOCK\", which hands over all that the agent can do");
    }
    return {agent_protocol::failure};
}

std::string Signer::ask_agent(std::string_view message) {
    const Fd agent = connect_to_socket(descriptor_path(agent_.get()));
    if (!agent) say_once("no SSH agent answers at $SSH_AUTH_SOCK, so git cannot sign with an SSH key; fix: start one");
    const bool is_sent = agent && agent_protocol::send_message(agent.get(), message);
    auto reply =
        is_sent ? agent_protocol::receive_message(agent.get(), stopped_.get(), agent_patience_ms) : std::nullopt;
    return reply.value_or(std::string{agent_protocol::failure});
}

std::string Signer::run_gpg(std::string_view task, std::string_view subject, std::string_view payload,
                            const std::stop_token& stop) const try {
    if (!is_gits_payload(payload)) throw Error("--sign-commits signs only commits, tags and pushes");
    std::vector<std::string> arguments{"gpg", "--no-auto-key-retrieve", "--no-auto-key-locate"};
    if (task == agent_protocol::gpg_sign) {
        if (subject.size() > limits::signing_key_name_bytes) throw Error("the key's name is too long");
        arguments.insert(arguments.end(), {"--status-fd=2", "-bsa", fmt::format("--local-user={}", subject)});
    } else {
        ::unlinkat(folder_place_.get(), signature_file, 0);
        const Fd file(
            checked(::openat(folder_place_.get(), signature_file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600),
                    "cannot store the signature"));
        write_all(file.get(), subject, "the signature");
        arguments.insert(arguments.end(), {"--no-auto-key-import", "--keyid-format=long", "--status-fd=1", "--verify",
                                           join_path(folder_, signature_file), "-"});
    }
    const auto outcome =
        OutsideProgram(arguments, places_).run({std::string(payload), limits::signing_time, true, stop});
    const auto code = std::to_string(outcome.timed_out ? 2 : outcome.ending.code);
    return agent_protocol::pack(agent_protocol::success, {code, outcome.output, outcome.errors});
} catch (const Error& error) {
    return agent_protocol::pack(agent_protocol::success, {"2", "", fmt::format("postern: {}\n", error.what())});
}

void Signer::say_once(const std::string& line) {
    if (std::ranges::count(said_, line) > 0) return;
    said_.push_back(line);
    say(line);
}

}  // namespace postern::run
