#pragma once

#include <optional>
#include <string>

#include "base/paths/path_resolver.hpp"
#include "launcher/plan/layout.hpp"

namespace postern::launcher {

// Opens paths in the closed home folders and the private caches. Paths are absolute.
class Opener {
public:
    Opener(FileLayout& layout, Resolver& resolve) : layout_(&layout), resolve_(&resolve) {}

    // Nothing if it cannot be resolved, or only through a link that a command could have left.
    std::optional<Resolved> find(const std::string& named) const;

    // Whether the folder gathers what is not one tool's: a home, ~/.config, ~/.local/share or the like.
    bool is_too_wide(const std::string& path) const;
    bool is_home(const std::string& path) const;

    // Opens what `named` leads to, with the links on the way, unless that is hidden or too wide. Returns its path if
    // the command can now read it.
    std::optional<std::string> open(const std::string& named, Opening why) const;
    std::optional<std::string> open(const Resolved& found, Opening why) const;

    // For what the user asked for by name, however wide.
    void open_exactly(const Resolved& found, Opening why) const;

    void open_links(const Resolved& found) const;

    // Lists a file to be read without its credentials, if it is readable and --show does not name it.
    void note_settings(const std::string& named) const;
    void open_settings(const std::string& named) const;

private:
    void show_as_missing(std::string path) const;

    FileLayout* layout_;
    Resolver* resolve_;
};

}  // namespace postern::launcher
