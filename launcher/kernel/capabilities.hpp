#pragma once

namespace postern::launcher {

bool has_capability(int capability);

// Gives up every capability for good. A Guest keeps those over the files of the owners in its maps.
void drop_capabilities(bool as_guest);

}  // namespace postern::launcher
