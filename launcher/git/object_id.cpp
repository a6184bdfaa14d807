#include "launcher/git/object_id.hpp"

#include <boost/algorithm/hex.hpp>
#include <fmt/core.h>

#include "base/digest.hpp"
#include "base/git_config.hpp"
#include "base/paths/path_resolver.hpp"

namespace postern::launcher {

ObjectFormat ObjectFormat::of(const std::string& git_folder) {
    bool is_sha256 = false;
    for (const auto& setting : parse_git_config(read_settings_file(git_folder + "/config").value_or("")))
        if (setting.name == "extensions.objectformat") is_sha256 = setting.value == "sha256";
    return ObjectFormat(is_sha256);
}

std::string ObjectFormat::digest(std::string_view bytes) const {
    return is_sha256_ ? sha256(bytes) : sha1(bytes);
}

std::string ObjectFormat::id_of(std::string_view type, std::string_view content) const {
    return hex_id(digest(fmt::format("{} {}{}{}", type, content.size(), '\0', content)));
}

std::string hex_id(std::string_view bytes) {
    return boost::algorithm::hex_lower(std::string(bytes));
}

bool is_object_id(std::string_view text) {
    return (text.size() == 40 || text.size() == 64) && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

}  // namespace postern::launcher
