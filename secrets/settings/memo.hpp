#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace postern::secrets {

// What one start leaves in postern's state folder to spare the next some work. No command can write there. It is empty
// for another build of postern, which may judge differently, and whenever it cannot be kept.
class Memo {
public:
    Memo(const std::filesystem::path& state, std::string_view subject);

    std::vector<std::string> read() const;
    void write(std::vector<std::string> records) const;

private:
    std::filesystem::path state_;
    std::string path_;
};

}  // namespace postern::secrets
