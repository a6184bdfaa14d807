#pragma once

#include <string>

#include "base/refused_file.hpp"
#include "launcher/file_plan.hpp"

// A failed signature must lead to --sign-commits, and never to --show of a private key.
namespace postern::run {

// Corrects the fix for a key that git has tried to sign with. Returns false if the refusal is not worth naming.
bool advise_on_signing_key(RefusedFile& file, const launcher::FilePlan& plan, bool signs_commits);

// A line for the end of the run, if git failed to sign with an SSH key.
std::string signing_hint(const launcher::FilePlan& plan, bool signs_commits);

}  // namespace postern::run
