#include "proxy/io/memory.hpp"

#include <malloc.h>

#include <tuple>

#include "base/limits.hpp"

namespace postern::proxy {
namespace {

constexpr std::size_t reported_step = 16UL * 1024;
constexpr std::size_t worth_giving_back = 8UL << 20U;
constexpr std::chrono::seconds time_between_checks{1};

}  // namespace

bool MemoryPool::has_shrunk() {
    const std::size_t now = used();
    if (peak_ < (2 * now) + worth_giving_back) return false;
    peak_ = now;
    return true;
}

bool MemoryBudget::allows(Allowance allowance, std::size_t more) const {
    const std::size_t free = pool_->size() - std::min(pool_->size(), pool_->used() + more);
    return (used_.load(std::memory_order_relaxed) + more) * static_cast<std::size_t>(allowance) <= free;
}

// For a fall, the difference wraps round.
void MemoryBudget::change(std::size_t from, std::size_t to) {
    used_ += to - from;
    const std::size_t total = pool_->used_ += to - from;
    if (total > pool_->peak_) pool_->peak_ = total;
}

Account::Account(Reactor& reactor) : reactor_(reactor), budget_(reactor.ledger().unowned_) {}

void Account::belong_to(std::shared_ptr<MemoryBudget> budget) {
    if (reported_ > 0) {
        budget_->change(reported_, 0);
        budget->change(0, reported_);
    }
    budget_ = std::move(budget);
}

std::size_t Account::buffer_size() const {
    return allows(Allowance::full_buffers) ? Reactor::read_size : limits::short_buffer_bytes;
}

void Account::change(std::size_t from, std::size_t to) {
    if (count(from, to)) reactor_.ledger().note_growth(*this);
}

bool Account::count(std::size_t from, std::size_t to) {
    used_ += to - from;
    const std::size_t before = std::exchange(reported_, used_ - (used_ % reported_step));
    if (reported_ == before) return false;
    budget_->change(before, reported_);
    if (reported_ == 0) unlink();
    return reported_ > before;
}

Ledger::Ledger(Reactor& reactor) : reactor_(reactor), next_check_(reactor, [this] { check(); }) {
    use_pool(std::make_shared<MemoryPool>(limits::buffer_memory_bytes));
}

void Ledger::use_pool(std::shared_ptr<MemoryPool> pool) {
    pool_ = std::move(pool);
    unowned_ = new_budget();
}

// A client's share also shrinks as others grow, so the checks go on for as long as any account is in use.
void Ledger::note_growth(Account& account) {
    if (!account.is_linked()) in_use_.push_back(account);
    if (!std::exchange(is_watching_, true)) next_check_.set(time_between_checks);
    if (!account.allows(Allowance::connections) && !std::exchange(is_urgent_, true)) next_check_.set({});
}

void Ledger::check() {
    Account* largest = nullptr;
    for (Account& account : in_use_) {
        const bool must_give_way = account.close && !account.was_closed_ && !account.allows(Allowance::connections);
        if (must_give_way && (!largest || account.used_ > largest->used_)) largest = &account;
    }
    is_urgent_ = largest != nullptr;
    is_watching_ = !in_use_.empty();
    if (largest) {
        largest->was_closed_ = true;
        largest->close();
        next_check_.set({});  // one at a time, to see what it frees
        return;
    }
    if (is_watching_) next_check_.set(time_between_checks);
    if (!pool_->has_shrunk()) return;
    reactor_.spares().clear();
    std::ignore = ::malloc_trim(0);
}

}  // namespace postern::proxy
