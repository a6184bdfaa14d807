#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/paths/writable_places.hpp"
#include "launcher/git/object_id.hpp"

namespace postern::launcher {

// Reads a repository's objects through `git cat-file`. A command can write anything into their files, so each is
// checked against its id, and git is shown nothing of the repository but those files.
class ObjectStore {
public:
    ObjectStore(std::string git_folder, std::string state_folder, const WritablePlaces& places);
    ~ObjectStore();

    ObjectFormat format();

    // Nothing if it is missing, damaged or of another type.
    std::optional<std::string> read(std::string_view type, const std::string& id);

private:
    class Reader;

    std::string git_folder_;
    std::string state_folder_;
    const WritablePlaces* places_;
    std::optional<ObjectFormat> format_;
    std::unique_ptr<Reader> reader_;
    int failures_ = 0;
};

}  // namespace postern::launcher
