#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace postern::secrets {

// One value in a settings file. The views point into the file's text.
struct Setting {
    enum class Role : std::uint8_t {
        value,
        loop_item,     // `for NAME in VALUE`, in a shell script
        sourced_file,  // `. VALUE`
        number,        // a fraction or a date, without quotes
    };

    std::string_view name;    // a list's items have the list's name
    std::string_view value;   // as written, without the quotes round it. A shell's word keeps them.
    std::string_view parent;  // the name of the section, table or element round it
    Role role = Role::value;
};

using Settings = std::vector<Setting>;

// Each reader lists the values in the order of the text, and throws Error where it cannot follow it. Putting letters
// and digits in the place of a value leaves the text as valid as it was.
Settings read_dotenv(std::string_view text);
Settings read_ini(std::string_view text);  // and properties, npmrc, git's config, and other lines of NAME VALUE
Settings read_netrc(std::string_view text);
Settings read_pgpass(std::string_view text);
Settings read_json(std::string_view text);  // with comments
Settings read_toml(std::string_view text);
Settings read_yaml(std::string_view text);
Settings read_xml(std::string_view text);

}  // namespace postern::secrets
