#include "proxy/http/body_filter.hpp"

#include <string>

namespace postern::http {
namespace {

class FilterChain final : public BodyFilter {
public:
    FilterChain(std::unique_ptr<BodyFilter> first, std::unique_ptr<BodyFilter> second)
        : first_(std::move(first)), second_(std::move(second)) {}

    std::string_view next(std::string_view& input) override {
        return pull([&] { return first_->next(input); });
    }

    bool has_more() const override { return first_->has_more() || second_->has_more(); }
    std::size_t memory() const override { return first_->memory() + between_.capacity() + second_->memory(); }

    std::string_view finish() override {
        std::string_view piece;
        while (!first_finished_ && piece.empty()) {
            piece = pull([&] { return first_->finish(); });
            first_finished_ = piece.empty() && !second_->has_more();
        }
        return first_finished_ ? second_->finish() : piece;
    }

private:
    template <typename Source>
    std::string_view pull(Source source) {
        for (;;) {
            if (const auto piece = second_->next(unread_); !piece.empty() || second_->has_more()) return piece;
            unread_ = between_ = source();  // a copy, as the piece may point into input that is gone by the next call
            if (unread_.empty()) return {};
        }
    }

    std::unique_ptr<BodyFilter> first_;
    std::unique_ptr<BodyFilter> second_;
    std::string between_;
    std::string_view unread_;
    bool first_finished_ = false;
};

}  // namespace

std::unique_ptr<BodyFilter> chain_filters(std::unique_ptr<BodyFilter> first, std::unique_ptr<BodyFilter> second) {
    if (!first || !second) return first ? std::move(first) : std::move(second);
    return std::make_unique<FilterChain>(std::move(first), std::move(second));
}

}  // namespace postern::http
