#include "policy/layers/registry_source.hpp"

#include <fmt/core.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/credentials/url_login.hpp"
#include "base/text.hpp"
#include "policy/layers/project.hpp"
#include "policy/layers/yaml_reading.hpp"
#include "policy/pasted_url.hpp"

namespace postern::policy {
namespace {

// One that is put together from variables is passed over, so that no variable opens a host.
std::vector<std::string> urls_in(const std::string& pattern, std::string_view text) {
    std::vector<std::string> urls;
    std::set<std::string> seen;  // a lock file names its registry for each package
    for (const auto& capture : captures_of(pattern, text)) {
        if (!seen.insert(capture).second) continue;
        for (const auto& found : captures_of(R"((https?://[^\s"'<>,|?#]+))", capture)) {
            auto url = replace_url_login(found, "");
            url.erase(url.find_last_not_of("/]") + 1);
            if (Destination::parse(PastedUrl::split(url).authority, 443)) urls.push_back(std::move(url));
        }
    }
    return urls;
}

}  // namespace

std::vector<std::string> captures_of(const std::string& pattern, std::string_view text) {
    const RE2 expression(pattern, RE2::Latin1);
    if (expression.NumberOfCapturingGroups() != 1)
        throw Error(fmt::format("the pattern '{}' must be a regular expression with one group", printable(pattern)));
    std::vector<std::string> found;
    re2::StringPiece rest(text.data(), text.size());
    for (std::string capture; RE2::FindAndConsume(&rest, expression, &capture) && !capture.empty();)
        found.push_back(capture);
    return found;
}

std::vector<std::string> RegistrySource::search(std::string_view text) const {
    std::vector<std::string> urls;
    for (const auto& pattern : patterns) {
        std::ranges::move(urls_in(pattern, text), std::back_inserter(urls));
        if (required && urls.empty()) throw Error("it shows no registry, which happens if the URL holds a password");
    }
    return urls;
}

std::string text_of_settings(const std::filesystem::path& file) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored) || ::access(file.c_str(), R_OK) != 0) return "";
    return clean_yaml(read_policy_if_present(file).value_or(""));
}

std::vector<std::string> RegistrySource::search_files() const {
    std::string text;
    for (const auto& file : files)
        if (const auto settings = text_of_settings(file); !settings.empty()) text += settings + '\n';
    if (text.empty()) return {};
    RE2::GlobalReplace(&text, RE2(R"((?m)(?:^[ \t]*(?:;|//[ \t])|(?:^|[ \t])#).*|(?s:<!--.*?-->))", RE2::Latin1), "");
    return search(text);
}

RegistrySource read_registry_source(const YamlNode& map, const PathBase& base) {
    RegistrySource source;
    const auto into = [](std::vector<std::string>& texts) -> NodeReader {
        return [&texts](const YamlNode& list) {
            read_items(list, [&](const YamlNode& item) { texts.push_back(read_text(item)); });
        };
    };
    const auto add_files = [&](const YamlNode& item) {
        std::ranges::move(base.expand(read_text(item)), std::back_inserter(source.files));
    };
    const auto add_variable = [&](const YamlNode& name, const YamlNode& value) {
        source.environment[name.text] = value.text;
    };
    read_keys(map, {{"files", [&](const auto& list) { read_items(list, add_files); }},
                    {"ask", into(source.ask)},
                    {"patterns", into(source.patterns)},
                    {"required", [&](const auto& node) { source.required = read_boolean(node); }},
                    {"files_pattern", [&](const auto& node) { source.files_pattern = read_text(node); }},
                    {"unset", into(source.unset)},
                    {"env", [&](const auto& variables) { read_entries(variables, add_variable); }}});
    if (source.patterns.empty()) throw Error("an entry of registries needs patterns");
    return source;
}

}  // namespace postern::policy
