#include <fmt/core.h>
#include <unistd.h>

#include "audit/reading/tables.hpp"
#include "base/files.hpp"
#include "base/say.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "policy/layers/project.hpp"
#include "policy/site.hpp"
#include "run/project_caches.hpp"

namespace postern::cli {
namespace {

struct CacheOptions {
    bool all = false;
    bool clear = false;
};

int print_caches(const std::vector<std::filesystem::path>& projects) {
    auto text = fmt::format("{:>10}  {:>10}  {}\n", "CACHES", "OTHER", "FOLDER");
    for (const auto& folder : projects) {
        const auto space = run::measure_project(folder);
        text += fmt::format("{:>10}  {:>10}  {}\n", audit::size_text(space.caches), audit::size_text(space.other),
                            printable(folder.native()));
    }
    write_all(STDOUT_FILENO, text, "the output");
    return 0;
}

int clear_caches(const std::vector<std::filesystem::path>& projects) {
    int code = 0;
    for (const auto& folder : projects) {
        if (run::clear_project_caches(folder)) continue;
        say(fmt::format("kept the caches in {}: a run is using them", printable(folder.native())));
        code = 1;
    }
    return code;
}

}  // namespace

void add_cache_command(CommandLine& line) {
    auto& command = line.add("cache", "Show the space that this project's private caches take, or empty them");
    command.description = "OTHER is what agents' presets keep, such as their sessions. --clear leaves that.";
    auto& options = command.state<CacheOptions>();
    command.flag("--all", "For every project", options.all);
    command.flag("--clear", "Remove the caches", options.clear);
    command.example("postern cache --all");
    command.example("postern cache --clear");
    command.action = [&options] {
        const auto site = policy::Site::here();
        const auto projects = options.all ? run::all_project_folders(site.folders)
                                          : std::vector{policy::project_cache(site.folders, site.workspace)};
        return options.clear ? clear_caches(projects) : print_caches(projects);
    };
}

}  // namespace postern::cli
