#include "policy/layers/presets.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/process/exit_codes.hpp"
#include "base/say.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "policy/describe.hpp"

namespace postern::cli {
namespace {

// Stands in for the user's registry, so that listing the presets starts no program.
constexpr std::string_view any_registry = "your-registry";

std::string summary_of(std::string_view name, const policy::PresetContext& context) {
    const auto preset = policy::load_preset(name, context);
    auto text = fmt::format("{}: {}\n", name, preset.about);
    const auto row = [&](std::string_view label, const std::string& value) {
        text += fmt::format("  {:<8} {}\n", label, printable(value));
    };
    for (const auto& setting : policy::describe(preset.layer.settings)) {
        if (setting.key != "presets" && setting.key != "allow" && setting.key != "deny") continue;
        for (const auto& line : setting.values) row(setting.key, line.value);
    }
    for (const auto& token : preset.layer.tokens) {
        std::string hosts;
        for (const auto& host : token.hosts) hosts += ' ' + host.text;
        row("secret",
            fmt::format("{} ({}) for{}", token.name, token.automatic ? "if you have it" : "with --secret", hosts));
    }
    for (const auto& folder : preset.layer.settings.files.tool_folders) {
        row("write",
            is_within(folder.value, context.folders.cache) ? "a cache of this project's own" : folder.value.native());
    }
    return boost::replace_all_copy(text, fmt::format("{}:443", any_registry), "YOUR-REGISTRY");
}

int print_presets(const std::optional<std::string>& chosen) {
    const policy::PresetContext context{UserFolders::from_environment(), "/", [](const auto&) {
                                            return std::vector{fmt::format("https://{}", any_registry)};
                                        }};
    std::string text;
    int code = 0;
    if (chosen) {
        text = policy::preset_text(policy::parse_preset_name(*chosen));
    } else {
        for (const auto& name : policy::all_preset_names()) {
            try {
                text += (text.empty() ? "" : "\n") + summary_of(name, context);
            } catch (const Error& error) {
                say(error.what());
                code = exit_code::refused;
            }
        }
    }
    write_all(STDOUT_FILENO, text, "the output");
    return code;
}

}  // namespace

void add_presets_command(CommandLine& line) {
    auto& command = line.add("presets", "List the presets and what each opens");
    auto& chosen = command.state<std::optional<std::string>>();
    command.positional("NAME", "Print this preset's definition", chosen);
    command.example("postern presets");
    command.example("postern presets github");
    command.action = [&chosen] { return print_presets(chosen); };
}

}  // namespace postern::cli
