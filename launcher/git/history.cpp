#include "launcher/git/history.hpp"

#include <algorithm>
#include <deque>
#include <iterator>
#include <set>

#include "base/limits.hpp"
#include "base/text.hpp"

namespace postern::launcher {
namespace {

// What git stores for a file that it checks out with CRLF.
std::string with_line_feeds(std::string_view content) {
    std::string plain;
    for (; !content.empty(); content.remove_prefix(1))
        if (!content.starts_with("\r\n")) plain += content.front();
    return plain;
}

}  // namespace

std::set<std::string> blob_ids(ObjectFormat format, std::string_view content) {
    return {format.id_of("blob", content), format.id_of("blob", with_line_feeds(content))};
}

bool History::is_users(std::string_view path, std::string_view content) {
    const auto match = is_content(content);
    return find(path, match, match).value_or(false);
}

bool History::is_committed(std::string_view path, std::string_view content) {
    const auto match = is_content(content);
    return find(path, match, match).has_value();
}

std::string History::users_blob(std::string_view path) {
    if (tips_.empty() && journal_) tips_ = journal_->tips();
    for (auto left = tips_.size(); left > 0; --left) {
        const Tip& tip = tips_[left - 1];
        if (auto blob = tip.is_users ? blob_at(tip.commit, path) : std::string(); !blob.empty()) return blob;
    }
    return {};
}

bool History::is_tracked(std::string_view path, std::string_view content) {
    return find(path, [](const std::string& blob) { return !blob.empty(); }, is_content(content)).has_value();
}

bool History::was_ever_absent(std::string_view path) {
    const auto never = [](const std::string& /*blob*/) { return false; };
    return find(path, [](const std::string& blob) { return blob.empty(); }, never).has_value();
}

History::Match History::is_content(std::string_view content) {
    return [ids = blob_ids(objects_->format(), content)](const std::string& blob) { return ids.contains(blob); };
}

// The user's commits are the user's tips and their ancestors. The search takes the tips in the order in which they
// appeared and stops at what it has seen, so a commit on top of a command's does not make that one the user's.
std::optional<bool> History::find(std::string_view path, const Match& users, const Match& others) {
    if (tips_.empty() && journal_) tips_ = journal_->tips();
    std::set<std::string> seen;
    const auto is_new = [&](const std::string& id) { return seen.insert(id).second; };
    std::size_t searched = 0;
    for (auto tip = tips_.begin(); tip != tips_.end() && searched < limits::git_commits_searched;) {
        const bool are_users = tip->is_users;
        std::deque<std::string> queue;
        for (; tip != tips_.end() && tip->is_users == are_users; ++tip)
            if (is_new(tip->commit)) queue.push_back(tip->commit);
        const auto end =
            std::min(searched + queue.size() + limits::git_commits_behind_tips, limits::git_commits_searched);
        for (; !queue.empty() && searched < end; queue.pop_front(), ++searched) {
            if ((are_users ? users : others)(blob_at(queue.front(), path))) return are_users;
            if (are_users) std::ranges::copy_if(commit(queue.front()).parents, std::back_inserter(queue), is_new);
        }
    }
    return std::nullopt;
}

const History::Commit& History::commit(const std::string& id) {
    const auto [place, is_new] = commits_.try_emplace(id);
    if (!is_new) return place->second;
    const auto text = objects_->read("commit", id).value_or("");
    for (const auto line : split_list(text, '\n')) {
        const std::string named(line.substr(line.find(' ') + 1));
        if (line.starts_with("tree ") && place->second.tree.empty())
            place->second.tree = named;
        else if (line.starts_with("parent "))
            place->second.parents.push_back(named);
        else
            break;
    }
    return place->second;
}

// A tree is a row of "MODE NAME", a zero byte and an id.
const std::string& History::entry(const std::string& tree, std::string_view name) {
    const auto [place, is_new] = entries_.try_emplace(tree + '/' + std::string(name));
    if (!is_new) return place->second;
    const auto content = objects_->read("tree", tree).value_or("");
    const auto id_size = objects_->format().size();
    for (std::string_view rest = content; rest.find('\0') != std::string_view::npos;) {
        const auto head = rest.substr(0, rest.find('\0'));
        rest.remove_prefix(head.size() + 1);
        if (head.substr(head.find(' ') + 1) == name) return place->second = hex_id(rest.substr(0, id_size));
        rest.remove_prefix(std::min(id_size, rest.size()));
    }
    return place->second;
}

std::string History::blob_at(const std::string& commit_id, std::string_view path) {
    auto id = commit(commit_id).tree;
    while (!id.empty() && !path.empty()) {
        const auto name = path.substr(0, path.find('/'));
        id = entry(id, name);
        path.remove_prefix(std::min(name.size() + 1, path.size()));
    }
    return id;
}

}  // namespace postern::launcher
