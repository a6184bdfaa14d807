#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/paths/writable_places.hpp"
#include "base/process/ending.hpp"
#include "base/process/environment.hpp"

namespace postern {

// What a shell would run for `name`: the first match on `search_path`, or `name` itself if it has a slash.
// Relative entries start at `folder`. Links are left as they are.
std::optional<std::filesystem::path> find_program(std::string_view name, std::string_view search_path,
                                                  const std::filesystem::path& folder);

// The program named on a script's first line; empty if it is no script.
std::string interpreter_of(const std::filesystem::path& file);

// A program that postern runs outside the fence, such as a reviewer or a secret's command.
class OutsideProgram {
public:
    struct Call {
        std::string input;  // its stdin
        std::chrono::milliseconds timeout = std::chrono::seconds(30);
        bool keep_errors = false;  // collect its stderr; otherwise it shares postern's
        std::stop_token stop;      // ends it early, as a timeout does
    };

    struct Outcome {
        Ending ending;
        bool timed_out = false;
        std::string output;  // read in place and never copied, so wiping this wipes all of it
        std::string errors;

        bool succeeded() const { return !timed_out && ending.code == 0; }
    };

    // Finds arguments[0] on the PATH of `environment`, passing over every entry that `places` reach.
    // Throws Error if it is found nowhere else.
    OutsideProgram(std::vector<std::string> arguments, const WritablePlaces& places,
                   Environment environment = current_environment());

    // Put this in FileRequest::own_files, so that it holds in full-access mode too.
    const std::filesystem::path& file() const { return file_; }

    // Runs it in "/", with the safe part of PATH and no descriptor but the standard three. Blocks; any thread may
    // call it. Throws Error if it cannot be started or prints more than limits::outside_program_output bytes.
    Outcome run(const Call& call) const;

private:
    std::filesystem::path file_;
    std::vector<std::string> arguments_;
    Environment environment_;
};

}  // namespace postern
