#pragma once

#include <boost/intrusive/list.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "proxy/io/deadline.hpp"

// Each buffer is a Charge to its connection's Account, which counts against its client's MemoryBudget, which is a share
// of the process's MemoryPool.
namespace postern::proxy {

// Safe to share between threads.
class MemoryPool {
public:
    explicit MemoryPool(std::size_t size) : size_(size) {}

    std::size_t size() const { return size_; }
    std::size_t used() const { return used_.load(std::memory_order_relaxed); }

    // True once after each large fall in use.
    bool has_shrunk();

private:
    friend class MemoryBudget;

    std::size_t size_;
    std::atomic<std::size_t> used_ = 0;
    std::atomic<std::size_t> peak_ = 0;
};

// What a client may do, and how many times its own use must be free in the pool for that. So a client alone gets half
// of the pool, each of n clients 1/(n+1), and some is always left for the next.
enum class Allowance : std::uint8_t {
    early_windows = 8,  // its HTTP/2 streams start with a large window
    full_buffers = 4,   // without: its transfers go on with short buffers
    new_requests = 2,   // without: they wait
    connections = 1,    // without: those that use the most are closed
};

// One client's share. Safe to share between threads.
class MemoryBudget {
public:
    explicit MemoryBudget(std::shared_ptr<MemoryPool> pool) : pool_(std::move(pool)) {}

    // With `more`: if it used that many more bytes.
    bool allows(Allowance allowance, std::size_t more = 0) const;
    void change(std::size_t from, std::size_t to);

private:
    std::shared_ptr<MemoryPool> pool_;
    std::atomic<std::size_t> used_ = 0;
};

// The memory of one connection, with its requests.
class Account : public boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
public:
    static constexpr std::string_view why_closed =
        "its connection was closed to free memory: the client had more transfers under way than it kept up with";

    explicit Account(Reactor& reactor);
    Account(const Account&) = delete;

    Reactor& reactor() const { return reactor_; }

    void belong_to(std::shared_ptr<MemoryBudget> budget);
    bool allows(Allowance allowance, std::size_t more = 0) const { return budget_->allows(allowance, more); }

    // How much a transfer may read at once, or leave unsent.
    std::size_t buffer_size() const;

    std::function<void()> close;  // set if it may be closed to free memory
    bool was_closed() const { return was_closed_; }

private:
    friend class Charge;
    friend class Ledger;

    void change(std::size_t from, std::size_t to);
    bool count(std::size_t from, std::size_t to);  // true if the budget saw it grow

    Reactor& reactor_;
    std::shared_ptr<MemoryBudget> budget_;
    std::size_t used_ = 0;
    std::size_t reported_ = 0;  // in whole steps, so that small requests never write to what threads share
    bool was_closed_ = false;
};

class Charge {
public:
    explicit Charge(std::shared_ptr<Account> account) : account_(std::move(account)) {}
    Charge(const Charge&) = delete;
    ~Charge() { account_->count(bytes_, 0); }

    void set(std::size_t bytes) {
        if (bytes != bytes_) account_->change(std::exchange(bytes_, bytes), bytes);
    }

    Account& account() const { return *account_; }

private:
    std::shared_ptr<Account> account_;
    std::size_t bytes_ = 0;
};

// Watches one loop's accounts: closes connections of clients that are past their share, and gives memory back to the
// system after a peak.
class Ledger {
public:
    explicit Ledger(Reactor& reactor);

    // Before the first connection. Otherwise the loop has a pool of its own.
    void use_pool(std::shared_ptr<MemoryPool> pool);
    std::shared_ptr<MemoryBudget> new_budget() const { return std::make_shared<MemoryBudget>(pool_); }

private:
    friend class Account;

    void note_growth(Account& account);
    void check();

    Reactor& reactor_;
    std::shared_ptr<MemoryPool> pool_;
    std::shared_ptr<MemoryBudget> unowned_;  // shared by the connections that have no client yet
    boost::intrusive::list<Account, boost::intrusive::constant_time_size<false>> in_use_;
    Deadline next_check_;
    bool is_watching_ = false;
    bool is_urgent_ = false;
};

}  // namespace postern::proxy
