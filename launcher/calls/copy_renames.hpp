#pragma once

#include "launcher/calls/call_service.hpp"
#include "launcher/plan/mount_list.hpp"

namespace postern::launcher {

// Nothing can be renamed over a mount point. Where that is a writable copy, such as a login in the workspace, or a file
// in a FolderMirror, this writes the content in place and removes the draft.
void take_renames_over_copies(CallService& calls, const MountList& list);

}  // namespace postern::launcher
