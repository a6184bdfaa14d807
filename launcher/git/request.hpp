#pragma once

#include <cstdint>
#include <string>

// What the fence asks of postern, outside, on git's behalf. postern takes none of it on trust.
namespace postern::launcher {

struct GitRequest {
    enum class Kind : std::uint8_t {
        note_repository,  // a folder that may become one
        note_change,      // a working tree whose git folder is written to
        note_signing,     // git has begun to sign with an SSH key
        note_signature,   // and has succeeded
        replace_config,   // with PATH.lock
        replace_index,    // likewise
        remove_file,
        remove_named_file,  // for `git rm`, which is no checkout
        remove_folder,
        make_folder,
        create_file,
        write_file,     // once it is whole
        remove_output,  // by any program; `mode` has the flags of unlinkat()
    };

    Kind kind = Kind::note_repository;
    std::string path;  // absolute
    std::string content;
    unsigned mode = 0;

    auto fields(auto& archive) { return archive(kind, path, content, mode); }
};

struct GitAnswer {
    bool handled = false;  // otherwise the kernel makes the call, and may refuse it
    int error = 0;

    auto fields(auto& archive) { return archive(handled, error); }
};

}  // namespace postern::launcher
