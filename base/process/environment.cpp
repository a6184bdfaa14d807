#include "base/process/environment.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/credentials/credentials.hpp"

namespace postern {

Environment current_environment() {
    Environment environment;
    for (char** entry = environ; entry && *entry; ++entry) {
        const std::string_view text = *entry;
        if (const auto equals = text.find('='); equals != std::string_view::npos)
            environment.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
    return environment;
}

std::vector<std::string> withhold_credentials(Environment& environment, const std::vector<std::string>& pass) {
    std::vector<std::string> withheld;
    for (const auto& [name, value] : environment)
        if (looks_like_credential(name, value) && std::ranges::find(pass, name) == pass.end()) withheld.push_back(name);
    for (const auto& name : withheld) environment.erase(name);
    return withheld;
}

}  // namespace postern
