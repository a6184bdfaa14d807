#include "base/process/outside_program.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <array>

#include "base/error.hpp"
#include "base/process/captured_process.hpp"
#include "base/text.hpp"

namespace postern {

namespace {

constexpr std::string_view usual_search_path = "/usr/local/bin:/usr/bin:/bin";

bool is_runnable(const std::filesystem::path& file) {
    struct stat status{};
    return ::stat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode) && ::access(file.c_str(), X_OK) == 0;
}

std::string safe_search_path(std::string_view search_path, const WritablePlaces& places) {
    std::string safe;
    for (const auto entry : split_list(search_path, ':'))
        if (entry.starts_with('/') && ::access(std::string(entry).c_str(), X_OK) == 0 && !places.reach(entry))
            safe.append(safe.empty() ? "" : ":").append(entry);
    return safe.empty() ? std::string(usual_search_path) : safe;  // an empty PATH would mean the current folder
}

// Interpreters and the dynamic loader take code from the places that these variables name.
void keep_to_safe_libraries(Environment& environment, const WritablePlaces& places) {
    for (const char* variable : {"NODE_OPTIONS", "RUBYOPT", "PERL5OPT", "JAVA_TOOL_OPTIONS"})
        environment.erase(variable);
    for (const char* variable :
         {"PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "PYTHONPYCACHEPREFIX", "NODE_PATH", "PERL5LIB", "PERLLIB",
          "RUBYLIB", "GEM_HOME", "GEM_PATH", "CLASSPATH", "LD_LIBRARY_PATH", "LD_PRELOAD", "BASH_ENV", "ENV"}) {
        const auto found = environment.find(variable);
        if (found == environment.end()) continue;
        std::string safe;
        for (const auto entry : split_list(found->second, ':'))
            if (!places.reach(entry)) safe.append(safe.empty() ? "" : ":").append(entry);
        found->second = safe;
        if (safe.empty()) environment.erase(found);
    }
}

[[noreturn]] void refuse_planted_program(const std::string& name, const std::filesystem::path& file) {
    throw Error(
        fmt::format("will not run {} outside the fence: a command could have written {}; keep it outside the "
                    "workspace, the temporary folders and the paths given to --write",
                    name, file.lexically_normal().native()));
}

}  // namespace

std::optional<std::filesystem::path> find_program(std::string_view name, std::string_view search_path,
                                                  const std::filesystem::path& folder) {
    if (name.find('/') != std::string_view::npos) search_path = {};
    for (std::size_t start = 0; start <= search_path.size();) {
        const auto entry = search_path.substr(start, search_path.find(':', start) - start);
        if (auto file = folder / entry / name; is_runnable(file)) return file;
        start += entry.size() + 1;
    }
    return std::nullopt;
}

std::string interpreter_of(const std::filesystem::path& file) {
    std::array<char, 256> start{};
    const Fd script(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
    const auto count = ::read(script.get(), start.data(), start.size());
    if (count < 2 || start[0] != '#' || start[1] != '!') return {};
    const auto line = trimmed(std::string_view(start.data() + 2, count - 2));
    return std::string(line.substr(0, line.find_first_of(" \t\r\n")));
}

OutsideProgram::OutsideProgram(std::vector<std::string> arguments, const WritablePlaces& places,
                               Environment environment)
    : arguments_(std::move(arguments)), environment_(std::move(environment)) {
    if (arguments_.empty() || arguments_.front().empty()) throw Error("the program to run has no name");
    const auto& name = arguments_.front();
    auto& search_path = environment_.try_emplace("PATH", usual_search_path).first->second;
    const auto usual = find_program(name, search_path, places.workspace());
    search_path = safe_search_path(search_path, places);
    environment_["PWD"] = "/";
    keep_to_safe_libraries(environment_, places);

    const auto found = find_program(name, search_path, places.workspace());
    if (!found && usual) refuse_planted_program(name, *usual);
    if (!found) throw Error(fmt::format("cannot run {}: it is not found, or is not executable", name));
    file_ = *found;
    if (places.reach(file_)) refuse_planted_program(name, file_);
    if (const auto interpreter = interpreter_of(file_); interpreter.starts_with('/') && places.reach(interpreter))
        refuse_planted_program(name, interpreter);
}

OutsideProgram::Outcome OutsideProgram::run(const Call& call) const {
    return run_captured(file_, arguments_, environment_, call);
}

}  // namespace postern
