#include "base/say.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace postern {

void say(std::string_view text) {
    std::string lines;
    while (!text.empty()) {
        const auto end = std::min(text.find('\n'), text.size());
        lines += "postern: " + printable(text.substr(0, end)) + '\n';
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    try {
        write_all(STDERR_FILENO, lines, "stderr");
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): there is nowhere left to report it
    }
}

}  // namespace postern
