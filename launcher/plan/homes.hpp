#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace postern::launcher {

// Expands the entries of default_paths.hpp.
class Homes {
public:
    explicit Homes(std::string home);

    // `home` first, then the account's if that is another.
    const std::vector<std::string>& all() const { return homes_; }

    std::vector<std::string> expand(std::span<const std::string_view> entries) const;

private:
    std::vector<std::string> homes_;
};

}  // namespace postern::launcher
