#include "reality/bridge/delivery/subscriptions.hpp"

#include "reality/transport/wire/sse.hpp"

namespace reality::bridge {
namespace {

// Lets a reader who is merely outpaced by a burst catch up before it is dropped.
constexpr std::int64_t overflow_grace_ms = 1000;
constexpr int blocked_heartbeats_max = 2;

// A stream holds at most one buffer of unsent signals. Whatever does not fit stays in the store, and is
// read from there once the client has taken the buffer; so live delivery is only a short cut.
class Stream final : public Subscriber,
                     public net::Outlet::Listener,
                     public std::enable_shared_from_this<Stream> {
public:
    Stream(Runtime& runtime, Tenant& tenant, const PlayerLink& link, std::int64_t after, SignalForm form,
           bool tells_time)
        : Subscriber(runtime.hub, tenant, link, form),
          runtime_(runtime),
          sent_(after),
          last_(link.player.last_sequence),
          ends_at_ms_(link.ends_at_ms),
          tells_time_(tells_time) {}

    void open(std::unique_ptr<net::Outlet> outlet) {
        self_ = shared_from_this();
        outlet_ = std::move(outlet);
        outlet_->listen(*this);
        timer_ = runtime_.loop.make_timer([this] { on_timer(); });
        on_timer();
    }

    void on_signal(const SignedSignal& signal) override {
        if (!outlet_) return;
        last_ = std::max(last_, signal.sequence);
        if (blocked_) {
            const bool was_overflowing = is_overflowing();
            bytes_behind_ += std::ssize(signal.jws);
            if (is_overflowing() && !was_overflowing) timer_->start(overflow_grace_ms);
        } else if (signal.sequence == sent_ + 1 && !signal.jws.empty() && has_room() && !may_have_expired()) {
            send(signal);
        } else if (outlet_->unsent_bytes() == 0) {
            catch_up();
        }
    }

    void on_resync() override {
        ends_at_ms_ = 0;
        if (outlet_ && !blocked_) catch_up();
    }

    std::int64_t last_sent() const override { return has_sent_ ? sent_ : 0; }

    void on_end() override {
        if (has_sent_) runtime_.hub.note_sent(player(), sent_);
        timer_.reset();
        outlet_.reset();
        self_.reset();
    }

    void on_closed() override { on_end(); }
    void on_blocked() override { blocked_ = true; }

    void on_drained() override {
        blocked_ = false;
        blocked_heartbeats_ = 0;
        bytes_behind_ = 0;
        catch_up();
    }

private:
    const config::Limits& limits() const { return tenant().profile->settings.limits; }
    bool has_room() const {
        return static_cast<std::int64_t>(outlet_->unsent_bytes()) < limits().stream_buffer_bytes;
    }
    bool is_overflowing() const { return bytes_behind_ > limits().stream_buffer_bytes; }
    // An acknowledgement may have renewed the link since it was read, so only the store can tell.
    bool may_have_expired() const { return runtime_.loop.now_ms() > ends_at_ms_; }

    std::string heartbeat() const {
        return tells_time_ ? wire::sse_clock(runtime_.loop.now_ms(), last_)
                           : std::string(wire::sse_heartbeat);
    }

    void on_timer() {
        if (blocked_ && (is_overflowing() || ++blocked_heartbeats_ > blocked_heartbeats_max)) {
            runtime_.log.info("stream.dropped", {{"reason", "not reading"}});
            return on_end();
        }
        if (!blocked_) outlet_->send(heartbeat());
        timer_->start(limits().heartbeat_ms);
    }

    void send(const SignedSignal& signal) {
        std::string frame = tells_time_ && signal.expires ? heartbeat() : "";
        frame.reserve(frame.size() + signal.jws.size() + 64);
        wire::append_sse_signal(frame, signal.sequence, signal.jws);
        outlet_->send(frame);
        sent_ = signal.sequence;
        has_sent_ = true;
        tenant().metrics.count_delivered(runtime_.loop.now_ms(), 1);
    }

    void catch_up() {
        if (!reading_ && (sent_ < last_ || may_have_expired())) read_from_store(shared_from_this());
    }

    static net::Detached read_from_store(std::shared_ptr<Stream> stream) {
        stream->reading_ = true;
        try {
            const Page page = co_await stream->runtime_.fetch_page(
                stream->tenant(), std::string(stream->capability_hash()), stream->sent_,
                stream->limits().stream_page, stream->form().value());
            stream->reading_ = false;
            if (stream->outlet_) stream->send_page(page);
        } catch (const Refusal&) {
            stream->on_end();
        } catch (const StorageError&) {
            // The next heartbeat tries again, and so does the store's return.
            stream->reading_ = false;
        } catch (const std::exception& error) {
            stream->runtime_.log.error("stream.error", {{"message", error.what()}});
            stream->on_end();
        }
    }

    void send_page(const Page& page) {
        ends_at_ms_ = page.link.ends_at_ms;
        last_ = std::max(last_, page.link.player.last_sequence);
        for (const SignedSignal& signal : page.signals) {
            if (signal.sequence == sent_ + 1 && has_room()) send(signal);
        }
        if (outlet_->unsent_bytes() == 0) catch_up();
    }

    Runtime& runtime_;
    std::shared_ptr<Stream> self_;  // An open stream owns itself.
    std::unique_ptr<net::Outlet> outlet_;
    std::unique_ptr<net::Timer> timer_;
    std::int64_t sent_;
    std::int64_t last_;
    std::int64_t ends_at_ms_;
    std::int64_t bytes_behind_ = 0;
    int blocked_heartbeats_ = 0;
    bool tells_time_;
    bool blocked_ = false;
    bool reading_ = false;
    bool has_sent_ = false;
};

}  // namespace

void open_stream(Runtime& runtime, Tenant& tenant, const PlayerLink& link, std::int64_t after,
                 SignalForm form, bool tells_time, std::unique_ptr<net::Outlet> outlet) {
    std::make_shared<Stream>(runtime, tenant, link, after, form, tells_time)->open(std::move(outlet));
}

LongPoll::LongPoll(Runtime& runtime, Tenant& tenant, const PlayerLink& link, const net::Request& request,
                   std::int64_t wait_ms)
    : Subscriber(runtime.hub, tenant, link, std::nullopt),
      loop_(runtime.loop),
      request_(request),
      last_sequence_(link.player.last_sequence),
      timer_(loop_.make_timer([this] { wake(); })) {
    timer_->start(wait_ms);
    if (request_.watch_for_hangup)
        request_.watch_for_hangup([this] {
            was_abandoned_ = true;
            wake();
        });
}

LongPoll::~LongPoll() {
    if (request_.watch_for_hangup) request_.watch_for_hangup(nullptr);
}

void LongPoll::wake() {
    if (waiter_) loop_.post([waiter = std::exchange(waiter_, nullptr)] { waiter.resume(); });
}

}  // namespace reality::bridge
