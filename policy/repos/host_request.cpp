#include "policy/repos/host_request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "base/text.hpp"
#include "policy/repo_rule.hpp"
#include "policy/request_path.hpp"

namespace postern::policy {
namespace {

// Cuts that many segments, each with the slash before it, off the front. Gives them without the first slash.
std::string_view take_segments(std::string_view& path, int count) {
    std::size_t end = 0;
    while (count-- > 0 && end < path.size()) end = std::min(path.find('/', end + 1), path.size());
    const auto taken = path.substr(0, end);
    path.remove_prefix(end);
    return taken.substr(taken.empty() ? 0 : 1);
}

class RequestSorter {
public:
    using Kind = HostRequest::Kind;

    RequestSorter(const CodeHost& host, const Destination& destination, std::string_view method,
                  std::string_view target)
        : host_(&host),
          destination_(&destination),
          method_(method),
          path_(target.substr(0, target.find('?'))),
          query_(target.substr(path_.size())) {}

    HostRequest sort() const {
        const bool reads = method_ == "GET" || method_ == "HEAD" || method_ == "OPTIONS";
        if (below(host_->graphql) == "") return {reads && query_.empty() ? Kind::read : Kind::graphql};
        if (reads) return sort_read();
        if (is_listed_read()) return {Kind::read};
        if (auto request = sort_by_number()) return *request;
        if (const auto path = below(host_->rest)) return sort_rest(*path);
        if (auto path = below(host_->lfs)) {
            const auto repository = repository_path(take_segments(*path, 2));
            return repository ? sort_lfs(*repository, *path) : HostRequest{};
        }
        return sort_git();
    }

private:
    std::optional<std::string_view> below(const std::vector<Endpoint>& endpoints) const {
        for (const auto& endpoint : endpoints) {
            if (!endpoint.hosts.matches(*destination_) || !path_.starts_with(endpoint.path)) continue;
            const auto rest = path_.substr(endpoint.path.size());
            if (rest.empty() || rest.starts_with('/')) return rest;
        }
        return {};
    }

    // git shows the words of a refusal only in the reply to this first request of a push.
    HostRequest sort_read() const {
        if (query_ != "?service=git-receive-pack" || !path_.ends_with("/info/refs")) return {Kind::read};
        const auto repository = git_repository(std::string_view("/info/refs").size());
        return repository ? HostRequest{Kind::git_write, *repository} : HostRequest{};
    }

    bool is_listed_read() const {
        const auto readings = path_readings(path_);
        return readings.size() == 1 && std::ranges::any_of(host_->reads, [&](const Rule& rule) {
                   return rule.hosts.matches(*destination_) && std::ranges::count(rule.methods, method_) > 0 &&
                          rule.path && rule.path->matches(readings.front());
               });
    }

    std::optional<HostRequest> sort_by_number() const {
        auto path = below(host_->by_number);
        const auto number = path ? take_segments(*path, 1) : "";
        if (number.empty() || number.find_first_not_of("0123456789") != std::string_view::npos) return {};
        auto request = sort_route(*path);
        request.lookup = path_.substr(0, path_.size() - path->size());
        return request;
    }

    HostRequest sort_rest(std::string_view path) const {
        const auto name = take_segments(path, host_->nested ? 1 : 2);
        const auto repository = repository_path(host_->nested ? percent_decoded(name).value_or("") : std::string(name));
        if (!repository) return {};
        auto request = sort_route(path);
        request.repository = *repository;
        return request;
    }

    // However the host reads the path, it must come to the same route.
    HostRequest sort_route(std::string_view path) const {
        const auto readings = path_readings(path);
        for (const auto& writes : host_->writes) {
            for (const auto& route : writes.rest) {
                const auto fits = [&](const Segments& reading) { return route.path.matches(reading); };
                if (std::ranges::count(route.methods, method_) == 0) continue;
                if (readings.empty() || !std::ranges::all_of(readings, fits)) continue;
                HostRequest request{.kind = Kind::rest, .writes = &writes};
                for (const auto& reading : readings) {
                    const auto start = std::min(route.path.segments().size() - 1, reading.size());
                    request.tails.push_back(fmt::format("{}", fmt::join(std::span(reading).subspan(start), "/")));
                }
                return request;
            }
        }
        return {};
    }

    // `path` follows the repository's LFS endpoint.
    HostRequest sort_lfs(const std::string& repository, std::string_view path) const {
        if (path_readings(path).size() != 1) return {};
        return {path == "/objects/batch" && method_ == "POST" ? Kind::lfs_batch : Kind::git_write, repository};
    }

    HostRequest sort_git() const {
        for (const auto& [ending, kind] : {std::pair{std::string_view("/git-upload-pack"), Kind::read},
                                           std::pair{std::string_view("/git-receive-pack"), Kind::push}}) {
            if (method_ != "POST" || !path_.ends_with(ending)) continue;
            const auto repository = git_repository(ending.size());
            return repository ? HostRequest{kind, *repository} : HostRequest{};
        }
        constexpr std::string_view lfs = "/info/lfs/";
        const auto at = path_.find(lfs);
        const auto repository = at == std::string_view::npos ? std::nullopt : git_repository(path_.size() - at);
        return repository ? sort_lfs(*repository, path_.substr(at + lfs.size() - 1)) : HostRequest{};
    }

    // What lies before the path's last `ending` bytes. No call of the API may pass for git by how its path ends.
    std::optional<std::string> git_repository(std::size_t ending) const {
        const auto path = below(host_->git).value_or("");
        if (path.size() <= ending) return {};
        auto repository = repository_path(path.substr(1, path.size() - ending - 1));
        if (!repository || repository->starts_with("api/")) return {};
        return host_->nested || std::ranges::count(*repository, '/') == 1 ? repository : std::nullopt;
    }

    const CodeHost* host_;
    const Destination* destination_;
    std::string_view method_;
    std::string_view path_;
    std::string_view query_;
};

}  // namespace

HostRequest HostRequest::of(const CodeHost& host, const Destination& destination, std::string_view method,
                            std::string_view target) {
    return RequestSorter(host, destination, method, target).sort();
}

bool has_endpoint(const CodeHost& host, const Destination& destination) {
    return std::ranges::any_of(std::array{&host.git, &host.lfs, &host.rest}, [&](const auto* endpoints) {
        return std::ranges::any_of(*endpoints, [&](const Endpoint& one) { return one.hosts.matches(destination); });
    });
}

}  // namespace postern::policy
