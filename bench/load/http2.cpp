#include <nghttp2/nghttp2.h>

#include <array>

#include "base/error.hpp"
#include "bench/load/client.hpp"

namespace postern::bench {
namespace {

class Http2Client : public Client {
public:
    explicit Http2Client(const Route& route) : plan_(route.plan), connection_(route) {
        fields_ = {{":method", "GET"}, {":scheme", "https"}, {":authority", plan_.host}, {":path", plan_.path}};
        fields_.insert(fields_.end(), route.fields.begin(), route.fields.end());
        for (auto& [name, value] : fields_)
            head_.push_back({bytes(name.data()), bytes(value.data()), name.size(), value.size(), 0});
        start_session();
    }

    int exchange() override {
        for (; in_flight_ < plan_.streams; ++in_flight_)
            nghttp2_submit_request(session_.get(), nullptr, head_.data(), head_.size(), nullptr, nullptr);
        while (finished_ == 0) send_and_receive();
        return std::exchange(finished_, 0);
    }

    int finish() override {
        while (in_flight_ > 0) send_and_receive();
        return std::exchange(finished_, 0);
    }

private:
    static std::uint8_t* bytes(char* text) { return reinterpret_cast<std::uint8_t*>(text); }

    void start_session() {
        nghttp2_session_callbacks* made = nullptr;
        nghttp2_session_callbacks_new(&made);
        const Handle<nghttp2_session_callbacks, nghttp2_session_callbacks_del> callbacks(made);
        nghttp2_session_callbacks_set_on_header_callback(made, on_field);
        nghttp2_session_callbacks_set_on_stream_close_callback(made, on_close);
        nghttp2_session* session = nullptr;
        nghttp2_session_client_new(&session, made, this);
        session_.reset(session);
        constexpr std::int32_t window = 16 << 20;
        const nghttp2_settings_entry setting{NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, window};
        nghttp2_submit_settings(session, 0, &setting, 1);
        nghttp2_session_set_local_window_size(session, 0, 0, window);
    }

    void send_and_receive() {
        std::string output;
        const std::uint8_t* frame = nullptr;
        for (ssize_t size = 0; (size = nghttp2_session_mem_send(session_.get(), &frame)) > 0;)
            output.append(frame, frame + size);
        if (!output.empty()) connection_.write(output);
        thread_local std::array<char, 16384> buffer;
        const auto size = connection_.read(buffer).size();
        if (nghttp2_session_mem_recv(session_.get(), bytes(buffer.data()), size) < 0)
            throw Error("HTTP/2: a protocol error, a reset, or a status that is not 2xx");
    }

    static int on_field(nghttp2_session* /*session*/, const nghttp2_frame* /*frame*/, const std::uint8_t* name,
                        std::size_t /*name_size*/, const std::uint8_t* value, std::size_t /*value_size*/,
                        std::uint8_t /*flags*/, void* /*client*/) {
        const bool is_status = name[0] == ':';
        return is_status && value[0] != '2' ? NGHTTP2_ERR_CALLBACK_FAILURE : 0;
    }

    static int on_close(nghttp2_session* /*session*/, std::int32_t /*stream*/, std::uint32_t error, void* client) {
        auto& self = *static_cast<Http2Client*>(client);
        --self.in_flight_;
        ++self.finished_;
        return error ? NGHTTP2_ERR_CALLBACK_FAILURE : 0;
    }

    const Plan& plan_;
    Connection connection_;
    decltype(Route::fields) fields_;
    std::vector<nghttp2_nv> head_;
    Handle<nghttp2_session, nghttp2_session_del> session_;
    int in_flight_ = 0;
    int finished_ = 0;
};

}  // namespace

std::unique_ptr<Client> http2_client(const Route& route) {
    return std::make_unique<Http2Client>(route);
}

}  // namespace postern::bench
