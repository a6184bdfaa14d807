#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "proxy/masking/vault/value_mask.hpp"

namespace postern::masking {

// Masks messages that each follow a flag byte and a length, as in gRPC, gRPC-Web and Connect. Nothing is kept back
// past a message's end, where the client may have to answer before more comes.
class GrpcMask final : public http::BodyFilter {
public:
    // `coding` is that of messages flagged as compressed, or empty.
    GrpcMask(ValueMask mask, std::string coding) : mask_(std::move(mask)), coding_(std::move(coding)) {}

    std::string_view next(std::string_view& input) override;
    bool has_more() const override { return has_more_; }
    std::string_view finish() override;
    std::size_t memory() const override;

private:
    void start_message(char flags);
    void take_compressed(std::string_view& input);
    void end_message();

    ValueMask mask_;
    std::string coding_;
    bool is_framed_ = true;  // until the body shows otherwise
    bool has_more_ = false;
    std::string prefix_;
    std::uint64_t message_left_ = 0;
    std::unique_ptr<http::BodyFilter> compressed_;  // of this message
    std::string message_;                           // its output, whose length has to be written first
    std::string output_;
};

}  // namespace postern::masking
