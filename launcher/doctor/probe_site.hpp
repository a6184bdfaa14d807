#pragma once

#include <cstdint>
#include <filesystem>

#include "base/fd.hpp"
#include "launcher/file_plan.hpp"

namespace postern::launcher {

// The made-up home folder and the listeners on which the doctor tries a fence. Destroying it removes them.
class ProbeSite {
public:
    ProbeSite();
    ProbeSite(const ProbeSite&) = delete;
    ~ProbeSite();

    FileRequest file_request() const;
    std::uint16_t allowed_port() const;
    std::uint16_t unlisted_port() const;

private:
    Fd allowed_;
    Fd unlisted_;
    std::filesystem::path home_;
    Fd unix_listener_;
};

}  // namespace postern::launcher
