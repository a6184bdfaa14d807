#pragma once

namespace postern {

// Keeps files that postern opens from landing on a standard descriptor that was closed. A command still finds it
// closed.
void reserve_standard_descriptors();

// For a process that proxies: raises the limit on descriptors as far as it goes, and makes a failed write an error
// instead of a signal.
void prepare_to_serve();

}  // namespace postern
