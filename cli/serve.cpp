#include <fmt/core.h>

#include "base/duration.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/policy_options.hpp"
#include "gateway/server/gateway.hpp"

namespace postern::cli {
namespace {

policy::Destination listening_address(std::string_view option, const std::string& text) {
    auto address = policy::Destination::parse(trimmed(text));
    if (address && address->host.text() == "localhost") address->host = policy::Host::parse("127.0.0.1").value();
    if (!address || !address->host.address()) {
        throw Error(
            fmt::format("{} takes an address and a port, such as 127.0.0.1:3128, 0.0.0.0:3128 or [::]:3128, not '{}'",
                        option, printable(text)));
    }
    return *address;
}

template <typename Target>
void address_option(Subcommand& command, const char* name, const char* help, Target& target) {
    command.option(name, "ADDRESS:PORT", help,
                   ValueSink([name, &target](const std::string& text) { target = listening_address(name, text); }));
}

void count_option(Subcommand& command, const char* name, const char* help, std::size_t most, std::size_t& target) {
    command.option(name, "N", help,
                   ValueSink([=, &target](const std::string& text) { target = parse_number(name, text, 1, most); }));
}

void duration_option(Subcommand& command, const char* name, const char* help, std::chrono::seconds& target) {
    command.option(
        name, "TIME", help, ValueSink([name, &target](const std::string& text) {
            const auto duration = parse_duration(text);
            if (!duration)
                throw Error(fmt::format("{} takes a time such as 5s or 2m, not '{}'", name, printable(text)));
            target = *duration;
        }));
}

void check_serve_options(const gateway::ServeOptions& options) {
    for (const auto& place : {options.listen, options.admin.value_or(options.listen)}) {
        if (options.keys || gateway::is_on_loopback(place)) continue;
        throw Error(
            fmt::format("{} is open to other machines: give the gateway --keys DIR (from `postern keygen`), so that it "
                        "asks for a grant, or listen on loopback",
                        place.text()));
    }
    if (options.tls_certificate.has_value() != options.tls_key.has_value())
        throw Error("--tls-cert and --tls-key go together");
    if (options.tls_certificate && options.trusted_network)
        throw Error("--trusted-network turns TLS off, and --tls-cert turns it on: choose one");
}

}  // namespace

void add_serve_command(CommandLine& line) {
    auto& command = line.add("serve", "Run a gateway: one proxy for many workers, which holds their secrets");
    auto& options = command.state<gateway::ServeOptions>();
    command.description =
        "Workers show a grant, and a request must be allowed by both it and the policy. Replicas share only the keys.\n"
        "SIGHUP reloads the policy, secrets, keys and certificate. SIGTERM lets requests in flight finish. The audit "
        "log goes to stdout, unless --audit names a file.";
    address_option(command, "--listen", "The proxy port (default: 127.0.0.1:3128)", options.listen);
    address_option(command, "--admin", "Serve /healthz, /readyz and /metrics here", options.admin);
    command.option("--keys", "DIR", "The keys that check grants; without them, loopback only and no secrets",
                   options.keys);
    options.policy = &declare_policy_options(command, policy::OptionsOf::serve);
    command.option("--tls-cert", "FILE", "The listener's certificate chain (default: one that grants vouch for)",
                   options.tls_certificate);
    command.option("--tls-key", "FILE", "The key of that certificate", options.tls_key);
    command.option("--public-address", "ADDRESS", "The load balancer's address, if workers use that and not a name",
                   ValueSink([&options](const std::string& text) {
                       options.public_address = policy::Host::parse(text);
                       if (!options.public_address || !options.public_address->address())
                           throw Error("--public-address takes an IP address; a name needs no option");
                   }));
    command.flag("--trusted-network", "No TLS off loopback: whoever can read the network can take grants",
                 options.trusted_network);
    count_option(command, "--threads", "Event loops (default: one for each core)", 1024, options.threads);
    count_option(command, "--connections-per-grant", "Open at once on this replica (default: 1024)", 1'000'000,
                 options.connections_per_grant);
    count_option(command, "--buffer-memory", "MiB for all grants' transfers (default: 512, or half the memory limit)",
                 1U << 20U, options.buffer_memory_mib);
    duration_option(command, "--drain-delay",
                    "After SIGTERM, keep accepting this long while /readyz fails (default: 0)", options.drain_delay);
    duration_option(command, "--drain-timeout", "Then wait this long for open connections (default: 60s)",
                    options.drain_timeout);
    command.example("postern serve --listen 0.0.0.0:3128 --admin 127.0.0.1:9090 --keys keys/ --policy gateway.yaml");
    command.action = [&options] {
        check_serve_options(options);
        return gateway::Gateway(options).serve();
    };
}

}  // namespace postern::cli
