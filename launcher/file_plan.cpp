#include "launcher/file_plan.hpp"

#include <unistd.h>

#include "base/paths/path_resolver.hpp"
#include "launcher/plan/held_files.hpp"
#include "launcher/plan/layout.hpp"
#include "launcher/plan/mount_list.hpp"
#include "launcher/plan/wording.hpp"

namespace postern::launcher {

WritablePlaces FileRequest::places() const {
    auto others = write;
    others.insert(others.end(), state.begin(), state.end());
    return {workspace, folders, others};
}

FilePlan::FilePlan(const FileRequest& request) : layout_(std::make_unique<FileLayout>(decide_layout(request))) {}
FilePlan::FilePlan(FilePlan&& other) noexcept = default;
FilePlan& FilePlan::operator=(FilePlan&& other) noexcept = default;
FilePlan::~FilePlan() = default;

std::filesystem::path FilePlan::private_file(const std::string& name) {
    return join_path(private_folder, name);
}

const WritablePlaces& FilePlan::places() const {
    return layout_->places;
}

bool FilePlan::can_write(const std::filesystem::path& path) const {
    const auto found = Resolver()(join_path(layout_->workspace, path.native()));
    return layout_->writable.at(found.path) && !layout_->hidden.at(found.path);
}

bool FilePlan::is_hidden(const std::filesystem::path& path) const {
    return layout_->hidden.at(Resolver()(join_path(layout_->workspace, path.native())).path);
}

void FilePlan::adapt(Environment& environment) const {
    for (const char* name : {"TMPDIR", "TMP", "TEMP"}) {
        const auto chosen = environment.find(name);
        if (chosen != environment.end() && chosen->second.starts_with('/') && !can_write(chosen->second))
            chosen->second = "/tmp";
    }
    // As root, tar fails on every file that it cannot give to the owner in the archive.
    if (::geteuid() == 0) environment.try_emplace("TAR_OPTIONS", "--no-same-owner");
}

std::string FilePlan::summary() const {
    return summarise(*layout_);
}

std::string FilePlan::advice() const {
    return advise(*layout_);
}

std::vector<HeldFile> FilePlan::hold_new_files() const {
    std::vector<HeldFile> held;
    for (const auto& path : layout_->held_if_new)
        if (auto file = hold_if_new(path, *layout_)) held.push_back(std::move(*file));
    return held;
}

}  // namespace postern::launcher
