#pragma once

#include <cstdint>
#include <string_view>

#include "secrets/formats/setting.hpp"

namespace postern::secrets {

enum class Format : std::uint8_t {
    shell,  // sh, bash and zsh
    fish,
    dotenv,
    ini,
    git_config,
    netrc,
    pgpass,
    json,
    toml,
    yaml,
    xml,
    code,  // an editor's script, in which only labels and values tell a credential
};

// By the file's name, or else by how its text starts.
Format format_of(std::string_view path, std::string_view text);

// Throws Error, with a reason that quotes none of the text.
Settings read_settings(Format format, std::string_view text);

bool is_json_text(std::string_view text);

}  // namespace postern::secrets
