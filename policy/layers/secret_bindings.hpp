#pragma once

#include <vector>

#include "policy/layers/layer.hpp"

namespace postern::policy {

// Adds up what the layers say of each secret, lowest first.
class SecretBindings {
public:
    // Throws Error if the layer widens the hosts of a secret that is already bound.
    void add(const Layer& layer);

    // A secret of a `commands:` entry that does not match, with the tokens of that entry's presets. It is not in force,
    // but its hosts bound the files above.
    void reserve(const SecretDraft& draft, const std::vector<SecretDraft>& tokens);

    // Where the reserved secrets come from, but for those that are `in_force` too.
    SourcedList<SecretOrigin> withheld(const std::vector<SecretSpec>& in_force) const;

    // After a file with its presets: hosts that it took from a preset now count as bound by it.
    void close_file();

    // Drops those of an agent's secrets that only its preset gave hosts, as with `--secret ANTHROPIC_API_KEY`.
    void drop_unbound(const std::vector<SecretSpec>& agents);

    // Of all that a layer or a preset has named.
    std::vector<std::string> names() const;

    // Fills the gaps from the presets' tokens, and with `automatic` adds those that are to be had and are not in
    // `passed`. Looks at whether variables and files exist, never into them. Throws Error for a secret without hosts.
    std::vector<SecretSpec> finish(bool automatic, const SourcedList<std::string>& passed) const;

private:
    struct Bound {
        SecretDraft draft;
        unsigned layer = 0;  // where it was first named
    };

    void refuse_widening_under_another_name(const std::vector<SecretSpec>& secrets) const;

    void close_reserved();
    bool widens_reserved(const SecretSpec& secret) const;
    void refuse_exposing_reserved(const std::vector<SecretSpec>& secrets) const;

    std::vector<SecretDraft> newly_reserved_;  // by the file being added
    std::vector<SecretDraft> reserved_;        // each with all the hosts that its file gives that secret
    std::vector<Bound> bound_;
    std::vector<Bound> earlier_;  // bindings that `bound_` does not show: by a preset, or of an origin since replaced
    std::vector<SecretDraft> tokens_;
    unsigned layers_ = 0;
    unsigned closed_layers_ = 0;
};

}  // namespace postern::policy
