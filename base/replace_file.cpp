#include "base/replace_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>
#include <cstdlib>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"

namespace postern {

void replace_file(const std::filesystem::path& path, std::string_view content) {
    const auto failure = "cannot write " + path.native();
    std::error_code error;
    const auto target = std::filesystem::weakly_canonical(path, error);
    if (error) throw Error(failure + ": " + error.message());

    std::string draft = target.native() + ".XXXXXX";
    const Fd file(checked(::mkostemp(draft.data(), O_CLOEXEC), failure));
    try {
        if (struct stat old{}; ::stat(target.c_str(), &old) == 0)
            checked(::fchmod(file.get(), old.st_mode & 0777), failure);
        write_all(file.get(), content, path.native());
        checked(::fsync(file.get()), failure);
        checked(::rename(draft.c_str(), target.c_str()), failure);
    } catch (const Error&) {
        ::unlink(draft.c_str());
        throw;
    }
}

}  // namespace postern
