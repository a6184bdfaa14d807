#include "launcher/git/objects.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <array>
#include <charconv>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/paths/private_folder.hpp"
#include "base/process/outside_child.hpp"
#include "base/process/outside_program.hpp"
#include "base/replace_file.hpp"

namespace postern::launcher {
namespace {

// Ctrl-C may end git once, without the repository being at fault.
constexpr int most_reader_failures = 2;

std::string empty_repository(const std::string& state_folder, ObjectFormat format) {
    auto folder = fmt::format("{}/{}", state_folder, format.name());
    if (::access((folder + "/HEAD").c_str(), F_OK) == 0) return folder;
    make_private_folder(folder + "/refs");
    replace_file(folder + "/config",
                 fmt::format("[core]\nrepositoryFormatVersion = 1\nbare = true\n[extensions]\nobjectFormat = {}\n",
                             format.name()));
    replace_file(folder + "/HEAD", "ref: refs/heads/none\n");
    return folder;
}

}  // namespace

class ObjectStore::Reader {
public:
    Reader(const std::filesystem::path& git, const Environment& environment) {
        std::array<int, 2> ends{};
        checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
        socket_.reset(ends[0]);
        const Fd theirs(ends[1]);
        const timeval patience{limits::git_object_timeout.count(), 0};
        checked(::setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience), "setsockopt");
        const Fd nowhere(checked(::open("/dev/null", O_WRONLY | O_CLOEXEC), "cannot open /dev/null"));
        git_.emplace(git, std::vector<std::string>{"git", "cat-file", "--batch"}, environment,
                     std::array{theirs.get(), theirs.get(), nowhere.get()});
    }

    // The answer is "ID TYPE SIZE" and the content, or "ID missing", each with a line feed.
    std::optional<std::string> read(const std::string& id) {
        const auto question = id + '\n';
        checked(::send(socket_.get(), question.data(), question.size(), MSG_NOSIGNAL), "cannot ask git");
        while (received_.find('\n') == std::string::npos) receive();
        const auto head = take(received_.find('\n'));
        std::size_t size = 0;
        if (std::from_chars(head.data() + head.rfind(' ') + 1, head.data() + head.size(), size).ec != std::errc())
            return std::nullopt;
        while (received_.size() <= size) receive();
        return take(size);
    }

private:
    void receive() {
        std::array<char, 16384> block{};
        const auto count = TEMP_FAILURE_RETRY(::read(socket_.get(), block.data(), block.size()));
        if (count <= 0 || received_.size() > limits::git_object_bytes) throw Error("git gave no object");
        received_.append(block.data(), static_cast<std::size_t>(count));
    }

    std::string take(std::size_t size) {
        auto taken = received_.substr(0, size);
        received_.erase(0, size + 1);
        return taken;
    }

    Fd socket_;
    std::optional<OutsideChild> git_;
    std::string received_;
};

ObjectStore::ObjectStore(std::string git_folder, std::string state_folder, const WritablePlaces& places)
    : git_folder_(std::move(git_folder)), state_folder_(std::move(state_folder)), places_(&places) {}

ObjectStore::~ObjectStore() = default;

ObjectFormat ObjectStore::format() {
    if (!format_) format_ = ObjectFormat::of(git_folder_);
    return *format_;
}

std::optional<std::string> ObjectStore::read(std::string_view type, const std::string& id) {
    while (failures_ < most_reader_failures && is_object_id(id)) {
        try {
            if (!reader_)
                reader_ = std::make_unique<Reader>(OutsideProgram({"git"}, *places_).file(),
                                                   Environment{{"GIT_DIR", empty_repository(state_folder_, format())},
                                                               {"GIT_OBJECT_DIRECTORY", git_folder_ + "/objects"},
                                                               {"GIT_CONFIG_NOSYSTEM", "1"}});
            auto content = reader_->read(id);
            return content && format().id_of(type, *content) == id ? content : std::nullopt;
        } catch (const Error&) {
            reader_.reset();
            ++failures_;
        }
    }
    return std::nullopt;
}

}  // namespace postern::launcher
