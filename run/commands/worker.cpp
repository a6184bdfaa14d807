#include "run/commands/worker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/limits.hpp"
#include "base/process/process_setup.hpp"
#include "base/say.hpp"
#include "launcher/refusal.hpp"
#include "policy/saving.hpp"
#include "run/commands/command_role.hpp"
#include "run/conflicts.hpp"

namespace postern::run {
namespace {

bool has_null(std::string_view text) {
    return text.find('\0') != std::string_view::npos;
}

bool is_well_formed(const CommandRequest& request, std::size_t descriptors) {
    const auto& numbers = request.caller.numbers;
    const auto is_bad_variable = [](const auto& variable) {
        return has_null(variable.first + variable.second) || variable.first.find('=') != std::string::npos;
    };
    const auto is_bad_option = [](const auto& option) { return has_null(option.value); };
    return request.kind <= CommandRequest::Kind::stop && !request.command.empty() &&
           std::ranges::none_of(request.command, has_null) &&
           std::ranges::none_of(request.environment, is_bad_variable) &&
           std::ranges::none_of(request.options, is_bad_option) && request.caller.folder.starts_with('/') &&
           !has_null(request.caller.folder) && descriptors - numbers.size() <= 1 &&
           std::set(numbers.begin(), numbers.end()).size() == numbers.size();
}

Asked receive_request(const launcher::Channel& client) {
    auto message = client.receive(limits::command_request_bytes);
    if (!message || message->topic != launcher::Topic::command) throw Error("no command came from the fence");
    Asked asked{message->read<CommandRequest>(), std::move(message->descriptors)};
    if (!is_well_formed(asked.request, asked.descriptors.size())) throw Error("the request for a command is malformed");
    for (const int number : asked.request.caller.numbers)
        if (number < 0 || number > limits::command_descriptor_number)
            throw Error(fmt::format("a command can inherit no descriptor above {}", limits::command_descriptor_number));
    return asked;
}

// Whether the asker's line has this very command, and has not run it yet.
bool claim_part(const CommandRequest& request, const Lineage& asker, const launcher::Channel& dispatcher) {
    std::vector<std::size_t> fitting;
    for (std::size_t index = 0; index < asker.parts.size(); ++index)
        if (asker.parts[index].admits(request.command)) fitting.push_back(index);
    if (fitting.empty()) return false;
    dispatcher.send(launcher::Topic::claim, fitting);
    return await_reply(dispatcher).read<bool>();
}

void stop_command(const std::string& run_id, const launcher::Channel& dispatcher, const launcher::Channel& client) {
    dispatcher.send(launcher::Topic::stopped, run_id);
    await_reply(dispatcher);
    client.send(launcher::Topic::ready);
    client.send(launcher::Topic::ended, 0);
}

void find_server(Asked& asked, const Lineage& asker) {
    const auto server = std::ranges::find(asker.servers, asked.request.command, &McpServer::id);
    if (server == asker.servers.end())
        throw Error("only the agent can start an MCP server, and only one that its settings had when the run began");
    asked.server = *server;
    asked.request.command = server->command;
    if (server->command.empty()) throw Error("the MCP server's settings name no program");
}

void choose_entries(Asked& asked, const RunBasis& basis, const policy::Policy& run, const Lineage& asker,
                    const launcher::Channel& dispatcher) {
    using Kind = CommandRequest::Kind;
    auto& request = asked.request;
    if (request.kind == Kind::server) find_server(asked, asker);
    if (request.kind == Kind::hook && !asker.is_agent) request.kind = Kind::run;
    if (request.kind != Kind::hook || request.shown.empty()) request.shown = request.command;
    // Claude Code puts a frame round the model's commands alone.
    const bool is_bare = run.agent_preset.hook == policy::AgentHook::prefix && request.shown == request.command;
    asked.hooks = asker.hooks;
    asked.is_agents_hook = request.kind == Kind::hook && (is_bare || asker.hooks.is_run_by(request.shown));
    if (request.kind != Kind::run) request.options = {{"--quiet", ""}};
    const bool is_expected = claim_part(request, asker, dispatcher);
    if (!run.agent.value && request.kind != Kind::part) throw Error(launcher::inside_fence_refusal());

    auto subject = asker.subject;
    if (asked.server) subject.servers = {asked.server->id.front()};
    subject.options.push_back({request.caller.folder, request.options});
    const auto changes = EntryChoice::changes_in(request, asker);
    asked.trusted = request.kind == Kind::hook ? changes : asker.trusted;
    asked.choice =
        EntryChoice::make(*basis.layers, std::move(subject),
                          {request.command, request.caller.folder, changes, asked.trusted, run.files.tool_folders,
                           !asked.server && (asker.is_agent || is_expected), run.agent.value && run.learn.value});
    if (const auto& servers = asked.choice.subject.servers; !servers.empty() && policy::can_be_saved(servers.front()))
        asked.choice.learned_as = {"mcp", servers.front()};
}

}  // namespace

void work(const RunBasis& basis, const launcher::Channel& dispatcher) {
    auto fence = std::make_unique<launcher::Fence>();
    prepare_to_serve();
    const auto site = policy::Site::here();
    const auto run = basis.layers->policy_for(basis.subject);
    proxy::EventLoop loop;

    auto message = dispatcher.receive();
    if (!message) return;
    const launcher::Channel client(std::move(message->descriptors.at(0)));
    try {
        auto assignment = message->read<Assignment>();
        auto asked = receive_request(client);
        if (asked.request.kind == CommandRequest::Kind::stop) {
            stop_command(asked.request.command.front(), dispatcher, client);
            return;
        }
        choose_entries(asked, basis, run, assignment.asker, dispatcher);
        auto policy = basis.layers->inner_policy_for(asked.choice.subject, run);
        const policy::PolicyOptions options{policy::OptionsOf::run, asked.request.options};
        refuse_contradictions(options, policy);
        if (asked.server) asked.server->export_secrets(policy);
        asked.hooks.open_in(policy);
        auto places = site.writable_places(policy);
        Setup setup{
            {&options, asked.request.shown, basis.options->answer_within}, site, std::move(policy), std::move(places)};
        setup.own_files = files_that_postern_writes(*basis.options->policy, site);
        setup.words = asked.choice.split.command;
        setup.folder = asked.request.caller.folder;
        setup.parent = assignment.asker.run_id;
        setup.placeholder_seed = basis.placeholder_seed;
        setup.known_values = std::move(assignment.known_values);
        std::erase_if(setup.known_values, [&](const secrets::KnownValue& known) {
            const auto here = std::ranges::find(setup.policy.secrets, known.name, &policy::SecretSpec::name);
            const auto there = std::ranges::find(run.secrets, known.name, &policy::SecretSpec::name);
            return here == setup.policy.secrets.end() || there == run.secrets.end() || here->from != there->from;
        });

        Result result;
        CommandRole role(loop, dispatcher, client, std::move(asked), setup, result);
        result.attempt([&] { run_stages(loop, fence, setup, role, result); });
        role.tell_caller();
    } catch (const std::exception&) {
        client.send_failure();
    }
}

}  // namespace postern::run
