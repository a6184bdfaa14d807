#include "policy/judges.hpp"

namespace postern::policy {
namespace {

class NarrowedJudge final : public Judge {
public:
    NarrowedJudge(std::shared_ptr<const Judge> outer, std::shared_ptr<const Judge> grant)
        : outer_(std::move(outer)), grant_(std::move(grant)) {}

    Verdict judge_connection(const Destination& destination) const override {
        return both(outer_->judge_connection(destination), grant_->judge_connection(destination));
    }

    Verdict judge_request(const Destination& destination, std::string_view method,
                          std::string_view target) const override {
        return both(outer_->judge_request(destination, method, target),
                    grant_->judge_request(destination, method, target));
    }

    Verdict judge_address(const Destination& destination, const IpAddress& address,
                          std::span<const IpAddress> own) const override {
        return both(outer_->judge_address(destination, address, own), {.allowed = true});
    }

    const RepoJudge* repos() const override { return outer_->repos(); }

private:
    // A block says which of the two must change, or that both must.
    static Verdict both(Verdict outer, Verdict grant) {
        if (outer.allowed && grant.allowed) {
            outer.per_request = outer.per_request || grant.per_request;
            outer.may_be_opaque = outer.may_be_opaque && grant.may_be_opaque;
            return outer;
        }
        const bool by_grant = outer.allowed;
        const auto for_grant_too = by_grant || grant.fix.empty() ? "" : ", and postern grant " + grant.fix;
        Verdict block = by_grant ? std::move(grant) : std::move(outer);
        block.why += by_grant ? " (decided by the grant)" : " (decided by the gateway's policy)";
        if (!block.fix.empty())
            block.fix = (by_grant ? "postern grant " : "postern serve ") + block.fix + for_grant_too;
        block.approvable = false;
        return block;
    }

    std::shared_ptr<const Judge> outer_;
    std::shared_ptr<const Judge> grant_;
};

}  // namespace

std::shared_ptr<const Judge> narrow_judge(std::shared_ptr<const Judge> outer, std::vector<Rule> allow) {
    return std::make_shared<NarrowedJudge>(std::move(outer), make_judge({.allow = std::move(allow)}));
}

}  // namespace postern::policy
