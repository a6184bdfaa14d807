#include <boost/beast/http/basic_parser.hpp>
#include <fmt/core.h>

#include <array>

#include "base/error.hpp"
#include "bench/load/client.hpp"

namespace postern::bench {
namespace {

namespace http = boost::beast::http;
using boost::beast::error_code;
using Text = boost::beast::string_view;

// Checks the status and drops the rest.
class ReplyParser : public http::basic_parser<false> {
public:
    ReplyParser() {
        eager(true);
        body_limit(UINT64_MAX);
    }

private:
    void on_response_impl(int status, Text /*reason*/, int /*version*/, error_code& /*error*/) override {
        if (status / 100 != 2) throw Error(fmt::format("status {}", status));
    }
    std::size_t on_body_impl(Text body, error_code& /*error*/) override { return body.size(); }
    std::size_t on_chunk_body_impl(std::uint64_t /*left*/, Text body, error_code& /*error*/) override {
        return body.size();
    }
    // NOLINTBEGIN(readability-named-parameter)
    void on_request_impl(http::verb, Text, Text, int, error_code&) override {}
    void on_field_impl(http::field, Text, Text, error_code&) override {}
    void on_header_impl(error_code&) override {}
    void on_body_init_impl(const boost::optional<std::uint64_t>&, error_code&) override {}
    void on_chunk_header_impl(std::uint64_t, Text, error_code&) override {}
    void on_finish_impl(error_code&) override {}
    // NOLINTEND(readability-named-parameter)
};

std::string request_head(const Route& route) {
    const auto& plan = route.plan;
    const bool to_proxy = plan.asks_proxy_itself();
    auto head =
        fmt::format("{} {}{} HTTP/1.1\r\nHost: {}\r\n{}", plan.upload.empty() ? "GET" : "PUT",
                    to_proxy ? "http://" + plan.host : "", plan.path, plan.host, to_proxy ? route.proxy_field : "");
    for (const auto& [name, value] : route.fields) head += fmt::format("{}: {}\r\n", name, value);
    if (!plan.upload.empty()) head += fmt::format("Content-Length: {}\r\n", plan.upload.size());
    return head + "\r\n";
}

class Http1Client : public Client {
public:
    explicit Http1Client(const Route& route) : plan_(route.plan), connection_(route), head_(request_head(route)) {}

    int exchange() override {
        connection_.write(head_);
        if (!plan_.upload.empty()) connection_.write(plan_.upload);
        thread_local std::array<char, 65536> buffer;
        ReplyParser parser;
        for (std::size_t held = 0; !parser.is_done();) {
            const auto size = held + connection_.read(std::span(buffer).subspan(held)).size();
            error_code error;
            const auto used = parser.put(boost::asio::buffer(buffer.data(), size), error);
            if (error && error != http::error::need_more) throw Error(error.message());
            held = size - used;
            std::memmove(buffer.data(), buffer.data() + used, held);
        }
        return 1;
    }

private:
    const Plan& plan_;
    Connection connection_;
    std::string head_;
};

}  // namespace

std::unique_ptr<Client> http1_client(const Route& route) {
    return std::make_unique<Http1Client>(route);
}

}  // namespace postern::bench
