#include <fcntl.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "tests/base/scratch_home.hpp"

using namespace postern;

TEST_CASE_FIXTURE(ScratchHome, "a path is reached by where it lies and by the links on its way") {
    std::filesystem::create_symlink("/usr/bin", work / "tools");
    std::filesystem::create_symlink("project/bin", home / "bin");
    for (const std::string path : {"a", "missing/../a", "/tmp/a", "tools/sh", "../bin/a"})
        CHECK_MESSAGE(places().reach(path), path);
    for (const std::string path : {"..", "../project2", "/usr/bin/sh"}) CHECK_FALSE_MESSAGE(places().reach(path), path);
    CHECK(WritablePlaces(work, folders(), {"../project2"}).reach("../project2/a"));
    CHECK_FALSE(WritablePlaces("/", folders()).reach("/usr/bin/sh"));
}

TEST_CASE_FIXTURE(ScratchHome, "the projects' caches and a linked worktree's git folder count") {
    write("main/.git/HEAD", "");
    write("project/.git", "gitdir: ../main/.git/worktrees/project\n");
    for (const std::string path : {"../main/.git/objects/a", "../cache/projects/other/a"})
        CHECK_MESSAGE(places().reach(path), path);
    CHECK_FALSE(places().reach("../main/a"));
    write("project/.git", "gitdir: /usr\n");
    CHECK_FALSE(places().reach("/usr/bin/sh"));
}

TEST_CASE_FIXTURE(ScratchHome, "postern's own output follows no planted link") {
    const auto kept = write("kept", "text");
    std::filesystem::create_symlink(kept, work / "symbolic");
    std::filesystem::create_symlink(home, work / "folder");
    std::filesystem::create_hard_link(kept, work / "hard");
    std::filesystem::create_symlink("loop", work / "loop");
    for (const std::string name : {"symbolic", "folder/kept", "hard", "loop"})
        CHECK_THROWS_AS(places().open_for_writing(name, O_TRUNC), Error);
    CHECK(read_file(kept, 9) == "text");
}

TEST_CASE_FIXTURE(ScratchHome, "it follows the user's own links, and appends or truncates") {
    std::filesystem::create_symlink("project/log", home / "log");
    write_all(places().open_for_writing("../log", O_APPEND).get(), "one", "log");
    write_all(places().open_for_writing("log", O_APPEND).get(), "two", "log");
    CHECK(read_file(work / "log", 9) == "onetwo");
    places().open_for_writing("log", O_TRUNC);
    CHECK(read_file(work / "log", 9).empty());
}
