#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "policy/repos/code_host.hpp"

namespace postern::policy {

// What a request to a code host is, by its method and target alone.
struct HostRequest {
    enum class Kind : std::uint8_t {
        unlisted,
        read,
        graphql,
        lfs_batch,  // its body says whether it uploads
        git_write,  // moves no ref: the question before a push, and LFS's other calls
        push,
        rest,
    };

    Kind kind = Kind::unlisted;
    std::string repository;  // as repository_path() gives it
    std::string lookup;      // in its place, for one that is named by number: the path that gives its name

    const WriteList* writes = nullptr;  // of `rest`
    std::vector<std::string> tails;     // of `rest`: each way to read what the route's last ** stands for

    static HostRequest of(const CodeHost& host, const Destination& destination, std::string_view method,
                          std::string_view target);
};

// Whether it serves git or the API, rather than files behind signed URLs.
bool has_endpoint(const CodeHost& host, const Destination& destination);

}  // namespace postern::policy
