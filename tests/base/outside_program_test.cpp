#include "base/process/outside_program.hpp"

#include <fcntl.h>

#include <csignal>
#include <thread>

#include "base/error.hpp"
#include "tests/base/scratch_home.hpp"

using namespace postern;

TEST_CASE_FIXTURE(ScratchHome, "an outside program is never one that a command could have written") {
    write("project/bin/tool", "#!/bin/sh\necho planted");
    write("project/bin/only", "#!/bin/sh\necho planted");
    write("project/bin/sh", "#!/bin/sh\necho planted");
    write("bin/tool", "#!/bin/sh\necho $PWD $PATH");
    write("bin/scripted", "#!" + (work / "bin/sh").native());
    std::filesystem::create_symlink(work / "bin/tool", home / "bin/linked");
    const auto own = (home / "bin").native();
    const Environment environment{{"PATH", "bin::" + (work / "bin").native() + ":" + own}};

    CHECK(OutsideProgram({"tool"}, places(), environment).run({}).output == "/ " + own + "\n");
    for (const std::string name : {"only", "bin/tool", "linked", "scripted"})
        CHECK_THROWS_WITH_AS(OutsideProgram({name}, places(), environment), doctest::Contains("could have written"),
                             Error);
    CHECK_THROWS_WITH_AS(OutsideProgram({"absent"}, places(), environment), doctest::Contains("not found"), Error);
}

TEST_CASE_FIXTURE(ScratchHome, "it gets its input and no other descriptor, and gives its output and code") {
    const Fd inheritable(::open("/dev/null", O_RDONLY));
    const OutsideProgram program({"sh", "-c", "wc -c; exec >&2; ls /proc/$$/fd; exit 3"}, places());
    const auto outcome = program.run({.input = std::string(300'000, 'x'), .keep_errors = true});
    CHECK(outcome.output == "300000\n");
    CHECK(outcome.errors == "0\n1\n2\n");
    CHECK(outcome.ending.code == 3);
    CHECK_FALSE(outcome.succeeded());
}

TEST_CASE_FIXTURE(ScratchHome, "it is ended by its timeout, by a stop request, and by too much output") {
    const OutsideProgram sleeper({"sh", "-c", "sleep 600; true"}, places());
    CHECK(sleeper.run({.timeout = std::chrono::milliseconds(20)}).timed_out);

    OutsideProgram::Outcome outcome;
    std::jthread worker([&](std::stop_token stop) {
        outcome = sleeper.run({.timeout = std::chrono::hours(1), .stop = std::move(stop)});
    });
    worker.request_stop();
    worker.join();
    CHECK(outcome.ending.signal == SIGKILL);
    CHECK_THROWS_WITH_AS(OutsideProgram({"yes"}, places()).run({}), doctest::Contains("printed more than"), Error);
}
