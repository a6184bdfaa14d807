#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace postern::launcher {

// How a repository names its objects.
class ObjectFormat {
public:
    explicit ObjectFormat(bool is_sha256 = false) : is_sha256_(is_sha256) {}

    // From the config in a git folder.
    static ObjectFormat of(const std::string& git_folder);

    std::size_t size() const { return is_sha256_ ? 32 : 20; }
    std::string_view name() const { return is_sha256_ ? "sha256" : "sha1"; }
    std::string digest(std::string_view bytes) const;

    // In hexadecimal, as all ids here are.
    std::string id_of(std::string_view type, std::string_view content) const;

private:
    bool is_sha256_;
};

std::string hex_id(std::string_view bytes);
bool is_object_id(std::string_view text);

}  // namespace postern::launcher
