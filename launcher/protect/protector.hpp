#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/fd.hpp"
#include "base/refused_file.hpp"
#include "launcher/git/request.hpp"

namespace postern::launcher {

struct FileLayout;
struct HeldFile;

// The part of protection that mounts cannot give. It runs outside the fence: it makes the harmless changes that git
// asks for, and at the end holds whatever the command has planted.
class Protector {
public:
    explicit Protector(const FileLayout& layout);
    ~Protector();

    // Call before the command starts. `open_copy` opens the copy that it sees at a path, if there is one.
    void begin(std::function<Fd(const std::string&)> open_copy);

    GitAnswer answer(const GitRequest& request);

    struct Signatures {
        std::size_t begun = 0;
        std::size_t made = 0;
    };
    Signatures ssh_signatures() const;

    // Call once the command has ended, and again if what it started ran on.
    std::vector<HeldFile> hold_new_files();

    std::function<void(RefusedFile)> on_refusal;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace postern::launcher
