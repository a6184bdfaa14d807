// The benchmark's client. wrk and h2load speak neither CONNECT nor SOCKS5.
//
// It prints "ready" once warm, works when it reads a line, prints "COUNT SECONDS", and holds its connections until
// its input ends. So the caller can read the proxy's CPU time and memory on both sides of the work.

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <chrono>
#include <csignal>
#include <future>
#include <iostream>

#include "bench/load/client.hpp"

namespace postern::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Clients = std::vector<std::unique_ptr<Client>>;

std::unique_ptr<Client> open_client(const Route& route) {
    return route.plan.streams ? http2_client(route) : http1_client(route);
}

long repeat(const Route& route, std::unique_ptr<Client>& client, Clock::time_point start, Seconds duration) {
    long count = 0;
    do {
        if (!client || route.plan.reconnect) client = open_client(route);
        count += client->exchange();
    } while (Clock::now() - start < duration);
    return count + client->finish();
}

long repeat_on_all(const Route& route, Clients& clients, Seconds duration) {
    std::vector<std::future<long>> counts;
    const auto start = Clock::now();
    for (auto& client : clients)
        counts.push_back(std::async(std::launch::async, repeat, std::cref(route), std::ref(client), start, duration));
    long total = 0;
    for (auto& count : counts) total += count.get();
    return total;
}

long open_each(const Route& route, Clients& clients) {
    for (auto& client : clients) repeat(route, client, Clock::now(), {});
    return std::ssize(clients);
}

void say_and_wait(const std::string& line) {
    std::cout << line << '\n' << std::flush;
    std::string answer;
    std::getline(std::cin, answer);
}

// `mode` is "repeat", "hold" (one request on each connection) or "cold" (the same, with no warming up).
void work(const Plan& plan, const std::string& mode, Seconds duration) {
    const Route route(plan);
    Clients clients(plan.connections);
    Clients warming(1);
    if (mode != "cold") repeat_on_all(route, mode == "repeat" ? clients : warming, duration / 5);
    say_and_wait("ready");
    const auto start = Clock::now();
    const long count = mode == "repeat" ? repeat_on_all(route, clients, duration) : open_each(route, clients);
    say_and_wait(fmt::format("{} {}", count, Seconds(Clock::now() - start).count()));
}

int parse_and_work(int argc, char** argv) {
    Plan plan;
    std::string mode = "repeat";
    double seconds = 1;
    int more_fields = 0;
    std::size_t upload_bytes = 0;
    CLI::App app("Sends requests that carry $API_KEY");
    app.add_option("--host", plan.host)->required();
    app.add_option("--path", plan.path);
    app.add_option("--entry", plan.entry)->check(CLI::IsMember({"direct", "connect", "socks5"}));
    app.add_option("--local-port", plan.local_port);
    app.add_flag("--plain", plan.plain);
    app.add_flag("--reconnect", plan.reconnect);
    app.add_option("--connections", plan.connections);
    app.add_option("--streams", plan.streams);
    app.add_option("--mode", mode)->check(CLI::IsMember({"repeat", "hold", "cold"}));
    app.add_option("--seconds", seconds);
    app.add_option("--more-fields", more_fields);
    app.add_option("--upload", upload_bytes);
    CLI11_PARSE(app, argc, argv);

    plan.upload.assign(upload_bytes, 'u');
    plan.fields = {{"user-agent", "bench_load"}, {"accept-encoding", "gzip"}};
    const char* key = std::getenv("API_KEY");
    if (key && !plan.plain) plan.fields.emplace_back("authorization", fmt::format("Bearer {}", key));
    for (int index = 0; index < more_fields; ++index)
        plan.fields.emplace_back(fmt::format("x-field-{}", index), "a value of an ordinary length; q=0.9");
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
