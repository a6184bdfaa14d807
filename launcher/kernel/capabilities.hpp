#pragma once

#include <cstdint>

namespace postern::launcher {

bool has_capability(int capability);

// Gives up every capability for good. A Guest keeps those over the files of the owners in its maps.
void drop_capabilities(bool as_guest);

// Leaves this thread acting with the capabilities that the command keeps. AllCapabilities can bring the others back.
void lower_capabilities(bool as_guest);

// While it lives, this thread acts with every capability that it is permitted.
class AllCapabilities {
public:
    AllCapabilities();
    AllCapabilities(const AllCapabilities&) = delete;
    AllCapabilities& operator=(const AllCapabilities&) = delete;
    ~AllCapabilities();

private:
    std::uint64_t before_;
};

}  // namespace postern::launcher
