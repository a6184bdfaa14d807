#include "run/authority_hint.hpp"

#include <set>

#include "base/paths/regions.hpp"
#include "base/shell_words.hpp"
#include "certs/pem.hpp"
#include "certs/trust_sources.hpp"

namespace postern::run {

std::vector<std::filesystem::path> project_authorities(const launcher::FileLayout& layout) {
    std::vector<std::filesystem::path> files;
    for (const std::filesystem::path folder : std::set{layout.workspace, layout.git_top}) {
        if (folder.empty()) continue;
        for (const auto& [key, value] : certs::settings_in(folder / ".npmrc")) {
            if (key != "cafile") continue;
            std::error_code absent;
            auto file = std::filesystem::canonical(folder / certs::path_in_setting(value, layout.home), absent);
            if (!certs::certificate_blocks(certs::read_trust_file(file)).empty()) files.push_back(std::move(file));
        }
    }
    return files;
}

void advise_on_authority(RefusedFile& file, const std::vector<std::filesystem::path>& authorities) {
    if (file.access != FileAccess::read || file.credential || file.fix.empty()) return;
    for (const auto& authority : authorities) {
        if (!is_within(authority.native(), file.path)) continue;
        file.why += ", and a project's `cafile` is not trusted";
        file.fix =
            "if it is your company's authority, start postern with SSL_CERT_FILE=" + shell_word(authority.native());
        return;
    }
}

}  // namespace postern::run
