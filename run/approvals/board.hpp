#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.hpp"
#include "base/paths/user_folders.hpp"

// Where runs and `postern approve` meet: a folder of plain files under postern's state folder. No command can write
// there, which would not be true of a socket or a pipe. A question is open for as long as its run holds a lock on it.
namespace postern::run {

std::filesystem::path board_folder(const UserFolders& folders);

// The run's side. Throws Error.
class PostedQuestion {
public:
    PostedQuestion(const std::filesystem::path& folder, const std::string& id, std::string_view prompt);
    PostedQuestion(const PostedQuestion&) = delete;
    PostedQuestion& operator=(const PostedQuestion&) = delete;
    ~PostedQuestion();

    std::optional<std::string> typed_answer() const;

private:
    std::filesystem::path path_;
    Fd lock_;
};

// Oldest first. It clears away what killed runs have left.
std::vector<std::filesystem::path> open_questions(const std::filesystem::path& folder);

// No result once the question has been answered or withdrawn.
std::optional<std::string> prompt_of(const std::filesystem::path& question);

// Returns false if it came too late.
bool give_answer(const std::filesystem::path& question, std::string_view typed);

// Shows, while the result lives, that someone is reading the board.
Fd attend_board(const std::filesystem::path& folder);
bool board_is_attended(const std::filesystem::path& folder);

}  // namespace postern::run
