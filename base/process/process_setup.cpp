#include "base/process/process_setup.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "base/error.hpp"

namespace postern {

void reserve_standard_descriptors() {
    for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        // Reading and writing an O_PATH descriptor fail as they do on a closed one.
        if (::fcntl(descriptor, F_GETFD) < 0) checked(::open("/dev/null", O_PATH | O_CLOEXEC), "cannot open /dev/null");
    }
}

void prepare_to_serve() {
    for (const int signal : {SIGPIPE, SIGXFSZ}) {
        if (std::signal(signal, SIG_IGN) == SIG_ERR) throw_errno("cannot ignore a signal");
    }
    rlimit descriptors{};
    checked(::getrlimit(RLIMIT_NOFILE, &descriptors), "cannot read the limit on descriptors");
    descriptors.rlim_cur = descriptors.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &descriptors);  // the old limit serves too, with fewer connections
}

}  // namespace postern
