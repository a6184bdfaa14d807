#include "secrets/logins/renewal.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <thread>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/kernel_files.hpp"
#include "base/limits.hpp"
#include "secrets/logins/login_file.hpp"

namespace postern::secrets {
namespace {

// Polls, for at most `time`.
bool comes_true(std::chrono::milliseconds time, const std::function<bool()>& condition) {
    const auto deadline = std::chrono::steady_clock::now() + time;
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    return true;
}

// Of the folder, as tools replace the file itself. Where the file system has no locks, the retry must do.
Fd lock_login(const std::filesystem::path& path) {
    Fd folder(checked(::open(path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                      "cannot open " + path.parent_path().native()));
    const auto is_mine = [&] { return ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; };
    if (!comes_true(limits::login_lock_time, is_mine)) throw Error("another renewal of the login has not ended");
    return folder;
}

// The real file, open and with room for longer tokens. It is written in place: a file put in its place would not be
// covered in any fence for a moment, and a draft beside it could be read.
class OpenLogin {
public:
    explicit OpenLogin(const std::filesystem::path& path)
        : path_(path), file_(open_without_links(path, O_RDWR | O_NONBLOCK | O_NOCTTY)) {
        if (!file_) throw_errno("cannot write " + path_);
        text_ = read_all(file_.get(), limits::secret_file_bytes, path_);
    }
    OpenLogin(const OpenLogin&) = delete;
    OpenLogin& operator=(const OpenLogin&) = delete;
    ~OpenLogin() { masking::wipe(text_); }

    LoginFile fields() const { return {path_, text_}; }

    bool was_just_written() const {
        struct stat status{};
        checked(::fstat(file_.get(), &status), path_);
        return std::chrono::system_clock::now() - std::chrono::system_clock::from_time_t(status.st_mtime) <
               std::chrono::minutes(1);
    }

    void reserve_room() const {
        const std::size_t size = text_.size() + 3 * limits::longest_secret;
        rlimit limit{};
        checked(::getrlimit(RLIMIT_FSIZE, &limit), "getrlimit");
        if (limit.rlim_cur < size)
            throw Error(fmt::format("cannot write {}: the limit on file size is too low", path_));
        if (::fallocate(file_.get(), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(size)) == 0) return;
        if (errno != EOPNOTSUPP) throw_errno("cannot write " + path_);
        if (std::filesystem::space(path_).available < size) throw Error("cannot write " + path_ + ": the disk is full");
    }

    // In one write, and blank lines stand in for the old end until that is cut off.
    void save(const std::string& text) const {
        const auto what = "cannot write " + path_;
        checked(::lseek(file_.get(), 0, SEEK_SET), what);
        write_all(file_.get(), text + std::string(text_.size() - std::min(text_.size(), text.size()), '\n'), path_);
        checked(::ftruncate(file_.get(), static_cast<off_t>(text.size())), what);
        checked(::fdatasync(file_.get()), what);
    }

private:
    std::string path_;
    Fd file_;
    std::string text_;
};

class Renewal {
public:
    Renewal(masking::TokenCall call, const FollowedFile& file, const SendCall& send)
        : call_(std::move(call)), file_(&file), send_(&send), path_(file.source().real_file()) {}

    masking::WholeReply run() {
        const Fd lock = lock_login(path_);
        auto reply = attempt();
        // The tool outside takes no lock of ours. If it spent the token first, it is about to save the next.
        const bool is_refused = reply.head.status == 400 || reply.head.status == 401;
        if (is_refused && comes_true(limits::login_settle_time, [&] { return has_other_token(); })) reply = attempt();
        return reply;
    }

private:
    const std::string& group() const { return call_.renewal->group; }

    bool has_other_token() const {
        return OpenLogin(path_).fields().value_of(group(), "refreshtoken").value_or(spent_) != spent_;
    }

    // Renewing again would take that token from whoever got it.
    bool has_news(const OpenLogin& login) const {
        const auto fields = login.fields();
        const auto access = fields.value_of(group(), "accesstoken");
        if (!access || file_->is_known(*access)) return false;
        const auto expiry = fields.expiry_of(group());
        constexpr std::chrono::minutes soon{6};  // clients renew up to five minutes early
        const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
        return expiry ? *expiry > now + soon : login.was_just_written();
    }

    masking::WholeReply attempt() {
        const OpenLogin login = prepared();
        if (has_news(login)) {
            masking::WholeReply reply{.body = login.fields().as_token_reply(group())};
            reply.head.status = 200;
            reply.head.fields.add("Content-Type", "application/json");
            return reply;
        }
        const auto token = login.fields().value_of(group(), "refreshtoken");
        if (!token)
            throw Error(fmt::format("{} has no refresh token now. Log in again, outside postern", path_.native()));
        try {
            login.reserve_room();
        } catch (const Error& error) {
            throw Error(not_renewed(error));
        }
        spent_ = *token;
        call_.renewal->form.set("refresh_token", spent_);
        call_.body = call_.renewal->form.text();
        auto reply = (*send_)(call_);
        if (reply.head.status / 100 == 2) save(masking::TokenReply(reply.body, masking::Issuer::oauth));
        return reply;
    }

    static std::string not_renewed(const Error& error) {
        return fmt::format("the login was not renewed, as the new one could not be saved: {}", error.what());
    }

    OpenLogin prepared() const try { return OpenLogin(path_); } catch (const Error& error) {
        throw Error(not_renewed(error));
    }

    // The file may have been written meanwhile. A login that the user has made since then stays.
    void save(const masking::TokenReply& reply) const {
        const OpenLogin login(path_);
        const auto fields = login.fields();
        if (!reply.tokens().empty() && fields.value_of(group(), "refreshtoken") == spent_)
            login.save(fields.renewed(group(), reply));
    }

    masking::TokenCall call_;
    const FollowedFile* file_;
    const SendCall* send_;
    std::filesystem::path path_;
    std::string spent_;
};

}  // namespace

masking::WholeReply renew_login(masking::TokenCall call, const FollowedFile& file, const SendCall& send) {
    return Renewal(std::move(call), file, send).run();
}

}  // namespace postern::secrets
