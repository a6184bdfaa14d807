// The benchmark's client. wrk and h2load speak neither CONNECT nor SOCKS5.
//
// It prints "ready" once warm, works when it reads a line, prints "COUNT SECONDS", and holds its connections until
// its input ends. So the caller can read the proxy's CPU time and memory on both sides of the work.

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <chrono>
#include <csignal>
#include <deque>
#include <fstream>
#include <future>
#include <iostream>

#include "bench/load/client.hpp"

namespace postern::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

struct Lane {
    const Route* route;
    std::unique_ptr<Client> client;

    // Returns the number of replies: at least one.
    long repeat(Clock::time_point start, Seconds duration) {
        long count = 0;
        do {
            if (!client || route->plan.reconnect)
                client = route->plan.streams ? http2_client(*route) : http1_client(*route);
            count += client->exchange();
        } while (Clock::now() - start < duration);
        return count + client->finish();
    }
};

long repeat_on_all(std::span<Lane> lanes, Seconds duration) {
    std::vector<std::future<long>> counts;
    const auto start = Clock::now();
    for (auto& lane : lanes) counts.push_back(std::async(std::launch::async, &Lane::repeat, &lane, start, duration));
    long total = 0;
    for (auto& count : counts) total += count.get();
    return total;
}

long once_on_each(std::span<Lane> lanes) {
    for (auto& lane : lanes) lane.repeat(Clock::now(), {});
    return std::ssize(lanes);
}

std::vector<Identity> read_identities(const std::string& file) {
    std::vector<Identity> identities;
    std::ifstream lines(file);
    for (Identity next; lines >> next.user >> next.password >> next.key;) identities.push_back(next);
    const char* key = std::getenv("API_KEY");
    if (identities.empty()) identities.push_back({.key = key ? key : ""});
    return identities;
}

void say_and_wait(const std::string& line) {
    std::cout << line << '\n' << std::flush;
    std::string answer;
    std::getline(std::cin, answer);
}

// `mode` is "repeat", "hold" (one request on each connection) or "cold" (the same, with no warming up).
void work(const Plan& plan, const std::string& mode, Seconds duration) {
    std::deque<Route> routes;
    std::vector<Lane> lanes(plan.connections);
    for (std::size_t index = 0; index < lanes.size(); ++index) {
        if (index < plan.identities.size()) routes.emplace_back(plan, plan.identities[index]);
        lanes[index].route = &routes[index % routes.size()];
    }
    Lane spare{&routes.front()};
    if (mode != "cold") repeat_on_all(mode == "repeat" ? std::span(lanes) : std::span(&spare, 1), {});
    // Only now that all are connected does a proxy open as many origin connections as it will need.
    if (mode == "repeat") repeat_on_all(lanes, duration / 4);
    say_and_wait("ready");
    const auto start = Clock::now();
    const long count = mode == "repeat" ? repeat_on_all(lanes, duration) : once_on_each(lanes);
    say_and_wait(fmt::format("{} {}", count, Seconds(Clock::now() - start).count()));
}

int parse_and_work(int argc, char** argv) {
    Plan plan;
    std::string mode = "repeat";
    double seconds = 1;
    std::string logins;
    std::size_t upload_bytes = 0;
    CLI::App app("Sends requests that carry $API_KEY");
    app.add_option("--host", plan.host)->required();
    app.add_option("--path", plan.path);
    app.add_option("--entry", plan.entry)->check(CLI::IsMember({"direct", "connect", "socks5"}));
    app.add_option("--local-port", plan.local_port);
    app.add_option("--port", plan.port);
    app.add_flag("--reconnect", plan.reconnect);
    app.add_option("--connections", plan.connections);
    app.add_option("--streams", plan.streams);
    app.add_option("--mode", mode)->check(CLI::IsMember({"repeat", "hold", "cold"}));
    app.add_option("--seconds", seconds);
    app.add_option("--more-fields", plan.more_fields);
    app.add_option("--logins", logins, "Lines of USER PASSWORD KEY")->check(CLI::ExistingFile);
    app.add_option("--upload", upload_bytes);
    CLI11_PARSE(app, argc, argv);

    plan.upload.assign(upload_bytes, 'u');
    plan.identities = read_identities(logins);
    work(plan, mode, Seconds(seconds));
    return 0;
}

}  // namespace
}  // namespace postern::bench

int main(int argc, char** argv) try {
    (void)std::signal(SIGPIPE, SIG_IGN);
    return postern::bench::parse_and_work(argc, argv);
} catch (const std::exception& error) {
    std::cerr << "bench_load: " << error.what() << '\n';
    return 1;
}
