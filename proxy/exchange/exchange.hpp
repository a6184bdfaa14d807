#pragma once

#include "proxy/exchange/body_relay.hpp"
#include "proxy/exchange/repo_guard.hpp"
#include "proxy/io/wakeup.hpp"
#include "proxy/masking/exchange_mask.hpp"
#include "proxy/origin/origin_pool.hpp"
#include "proxy/route/route.hpp"
#include "proxy/route/token_caller.hpp"
#include "proxy/route/traffic_record.hpp"

namespace postern::proxy {

// One request's whole way, in any HTTP version: verdict, swap, origin, mask, record. It listens to the client's stream,
// whose codec owns it and retires it once the stream has been released.
class Exchange final : public MessageListener {
public:
    Exchange(OriginPool& origins, Reception& reception, ClientStream& client);

    void start(http::RequestHead head);

    // Answers with the refusal, or cuts off a reply that has begun.
    void refuse(const Refusal& refusal);

    void on_data(std::string_view bytes) override;
    void on_end(http::Fields& trailers) override;
    void on_drained() override;
    void on_broken(const Breakage& breakage) override;

private:
    struct OriginSide final : ReplyListener {
        explicit OriginSide(Exchange& owner) : exchange(owner) {}
        void on_head(http::ResponseHead& head) override;
        void on_data(std::string_view bytes) override;
        void on_end(http::Fields& trailers) override;
        void on_drained() override;
        void on_broken(const Breakage& breakage) override;

        Exchange& exchange;
    };

    Task<> forward();
    void find_route();
    bool passes_request_rules();
    Task<> guard_repositories();
    void swap_secrets();
    Task<> await_body(std::size_t bytes);
    Task<> gather_body();
    Task<> call_for_tokens(masking::TokenCall call);
    void send_on(OriginConnection& connection, bool reused);
    void relay_head(http::ResponseHead& head);
    void lose_origin(const Breakage& breakage);
    bool may_retry(const Breakage& breakage) const;
    void drop_origin();
    void note_traffic();
    void finish();

    // Runs one step that the other side set off, and ends the exchange if the step fails or completes it.
    template <typename Step>
    void advance(Step step);

    OriginPool& origins_;
    Reception& reception_;
    ClientStream* client_;
    HttpStream* origin_ = nullptr;
    OriginSide origin_side_{*this};
    http::RequestHead head_;
    std::string path_;  // before any swap
    std::shared_ptr<Route> route_;
    std::optional<policy::Verdict> request_verdict_;
    std::unique_ptr<RepoGuard> guard_;
    std::shared_ptr<masking::Vault> vault_;
    std::optional<masking::ExchangeMask> mask_;
    Charge charge_;  // for itself and its head
    BodyRelay request_body_;
    BodyRelay reply_body_;
    std::size_t gather_up_to_ = 0;
    std::unique_ptr<Wakeup> gathered_;
    std::size_t interim_replies_ = 0;
    int own_connections_ = 0;
    bool retrying_ = false;
    bool needs_http1_ = false;
    bool on_reused_connection_ = false;
    bool replying_ = false;
    TrafficRecord record_;
    Task<> forwarding_;
};

}  // namespace postern::proxy
