#pragma once

#include <stop_token>
#include <string>
#include <thread>

#include "base/fd.hpp"
#include "launcher/fence.hpp"

namespace postern::run {

// For --sign-commits: an SSH agent for the command that has no keys. It passes on to the user's agent what git needs
// for a signature, and runs gpg outside for git. It refuses all else.
class Signer {
public:
    explicit Signer(WritablePlaces places);
    Signer(const Signer&) = delete;
    ~Signer();

    void complete(launcher::FileRequest& request) const;
    void complete(launcher::FenceSpec& spec, const launcher::FilePlan& plan) const;

private:
    void serve(const std::stop_token& stop);
    std::string answer(std::string_view message, const std::stop_token& stop);
    std::string ask_agent(std::string_view message);
    std::string run_gpg(std::string_view task, std::string_view subject, std::string_view payload,
                        const std::stop_token& stop) const;
    void say_once(const std::string& line);

    WritablePlaces places_;
    std::string folder_;
    Fd folder_place_;
    Fd agent_;  // the socket's file, as it was before the command could swap it
    Fd listener_;
    Fd stopped_;
    std::vector<std::string> said_;
    std::jthread thread_;
};

}  // namespace postern::run
