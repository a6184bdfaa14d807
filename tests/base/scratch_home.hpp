#pragma once

#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "base/paths/writable_places.hpp"

// A home folder with a workspace in it, gone at the end of the test.
struct ScratchHome {
    ScratchHome() {
        std::string name = "/tmp/postern-test-XXXXXX";
        REQUIRE(::mkdtemp(name.data()));
        home = std::filesystem::canonical(name);
        work = home / "project";
        std::filesystem::create_directory(work);
    }
    ScratchHome(const ScratchHome&) = delete;
    ~ScratchHome() { std::filesystem::remove_all(home); }

    // Executable.
    std::filesystem::path write(const std::string& name, const std::string& text) const {
        auto path = home / name;
        std::filesystem::create_directories(path.parent_path());
        std::ofstream(path) << text;
        std::filesystem::permissions(path, std::filesystem::perms::owner_all);
        return path;
    }

    postern::UserFolders folders() const { return {home, home / "config", home / "state", home / "cache"}; }
    postern::WritablePlaces places() const { return {work, folders()}; }

    std::filesystem::path home;
    std::filesystem::path work;
};
