#include "proxy/masking/matching/replacer.hpp"

#include "base/limits.hpp"

namespace postern::masking {

std::string_view Replacer::next(std::string_view& input) {
    while (!input.empty()) {
        std::string_view piece = input.substr(0, limits::mask_piece_bytes);
        input.remove_prefix(piece.size());
        if (!pending_.empty()) piece = joined_.assign(pending_).append(piece);
        if (const auto output = settle(piece, false); !output.empty()) return output;
    }
    return {};
}

std::string_view Replacer::finish() {
    if (pending_.empty()) return {};
    return settle(joined_.assign(pending_), true);
}

std::string Replacer::replace_in(std::string_view text) {
    return std::string(settle(text, true));
}

std::string_view Replacer::settle(std::string_view text, bool is_last) {
    const Matcher& needles = matcher();
    std::size_t done = 0;
    std::size_t decided = is_last ? text.size() : needles.undecided_from(text);
    output_.clear();
    for (auto match = needles.find(text); match && done + match->at < decided;
         match = needles.find(text.substr(done))) {
        output_ += text.substr(done, match->at);
        output_ += replacement(*match, text.substr(done + match->at, match->length));
        has_replaced_ = true;
        done += match->at + match->length;
        if (done > decided) decided = done + needles.undecided_from(text.substr(done));
    }
    pending_ = text.substr(decided);
    if (done == 0) return text.substr(0, decided);
    return output_ += text.substr(done, decided - done);
}

void filter_into(std::string& output, http::BodyFilter& filter, std::string_view input) {
    for (auto piece = filter.next(input); !piece.empty() || filter.has_more(); piece = filter.next(input))
        output += piece;
}

void finish_into(std::string& output, http::BodyFilter& filter) {
    for (auto piece = filter.finish(); !piece.empty(); piece = filter.finish()) output += piece;
}

}  // namespace postern::masking
