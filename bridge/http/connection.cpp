#include "reality/bridge/http/connection.hpp"

#include <boost/asio/post.hpp>

#include "reality/bridge/http/framing.hpp"
#include "reality/codec/system/system.hpp"

namespace reality::http {
namespace {

constexpr std::size_t held_body_bytes_max = 64 << 20;
// A body this small is always taken, so that large ones cannot crowd out ordinary requests.
constexpr std::size_t small_body_bytes = 16384;
// Closing with input unread resets the connection, and the client may then never see its answer.
constexpr std::int64_t linger_ms = 2000;
// The kernel would otherwise hold megabytes for a stream that is not read.
constexpr int stream_send_buffer_bytes = 65536;

// A socket, with what has still to be written to it.
class Channel : public std::enable_shared_from_this<Channel> {
public:
    Channel(Connections& connections, Socket socket) : connections_(connections), socket_(std::move(socket)) {
        ++connections_.socket_count;
    }
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    virtual ~Channel() { --connections_.socket_count; }

    void close() {
        SocketError ignored;
        socket_.close(ignored);
    }

protected:
    enum class Written { all, some, failed };

    /// Writes as much as the network takes now.
    Written write_pending() {
        SocketError error;
        while (!error && written_ < pending_.size())
            written_ += socket_.write_some(boost::asio::buffer(pending_) + written_, error);
        if (error) return error == boost::asio::error::would_block ? Written::some : Written::failed;
        std::string().swap(pending_);
        written_ = 0;
        return Written::all;
    }

    /// What has arrived, valid until any connection reads again. Nothing once the client has left.
    std::optional<std::string_view> read_available() {
        SocketError error;
        const std::size_t count = socket_.read_some(boost::asio::buffer(connections_.read_buffer), error);
        if (error && error != boost::asio::error::would_block) return std::nullopt;
        return std::string_view(connections_.read_buffer.data(), count);
    }

    /// Keeps this object alive until the socket is ready or closed, then calls `action`.
    template <typename Action>
    void when_ready(Socket::wait_type readiness, Action action) {
        socket_.async_wait(readiness, [self = shared_from_this(), action](const SocketError&) { action(); });
    }

    Connections& connections_;
    Socket socket_;
    std::string pending_;
    std::size_t written_ = 0;
};

// A connection after it has become a stream: it keeps no parser, request or deadline.
class StreamChannel final : public Channel {
public:
    using Channel::Channel;

    void start(Outlet::Listener& listener) {
        listener_ = &listener;
        SocketError ignored;
        socket_.set_option(Socket::send_buffer_size(stream_send_buffer_bytes), ignored);
        watch_for_close();
    }

    void stop() {
        listener_ = nullptr;
        write_pending();
        close();
    }

    void send(std::string_view bytes) {
        // Later, so that all the signals of one commit leave in one packet.
        if (pending_.empty())
            boost::asio::post(socket_.get_executor(), [self = shared_from_this(), this] { flush(); });
        pending_ += bytes;
    }

    std::size_t unsent_bytes() const { return pending_.size() - written_; }

private:
    void flush() {
        if (!listener_) return;
        switch (write_pending()) {
            case Written::all: return listener_->on_drained();
            case Written::failed: return listener_->on_closed();
            case Written::some:
                when_ready(Socket::wait_write, [this] { flush(); });
                return listener_->on_blocked();
        }
    }

    void watch_for_close() {
        when_ready(Socket::wait_read, [this] {
            if (!listener_) return;
            const auto bytes = read_available();
            if (bytes && bytes->empty()) return watch_for_close();
            listener_->on_closed();  // A client has nothing to say on a stream.
        });
    }

    Outlet::Listener* listener_ = nullptr;
};

class SocketOutlet final : public Outlet {
public:
    SocketOutlet(Connections& connections, Socket socket)
        : channel_(std::make_shared<StreamChannel>(connections, std::move(socket))) {}
    ~SocketOutlet() override { channel_->stop(); }

    void listen(Listener& listener) override { channel_->start(listener); }
    void send(std::string_view bytes) override { channel_->send(bytes); }
    std::size_t unsent_bytes() const override { return channel_->unsent_bytes(); }

private:
    std::shared_ptr<StreamChannel> channel_;
};

}  // namespace

// Reads a request, awaits its answer, writes it, and begins again.
class Connection final : public Channel {
public:
    Connection(Connections& connections, Socket socket) : Channel(connections, std::move(socket)) {
        connections_.open.insert(this);
        SocketError gone;
        peer_address_ = socket_.remote_endpoint(gone).address().to_string();
    }

    ~Connection() override {
        connections_.open.erase(this);
        connections_.body_bytes_held -= body_bytes_counted_;
    }

    void start() {
        allow(connections_.options.request_ms);
        await_input();
    }

    bool should_close(std::int64_t now_ms) const {
        return now_ms > deadline_ms_ || (connections_.stopping && !reader_);
    }

private:
    void allow(std::int64_t duration_ms) { deadline_ms_ = steady_clock_ms() + duration_ms; }

    void await_input() {
        when_ready(Socket::wait_read, [this] {
            const auto bytes = read_available();
            if (bytes) take_input(*bytes);
        });
    }

    void take_input(std::string_view fresh) {
        if (fresh.empty() && unread_.empty()) return await_input();
        if (!reader_) begin_request();
        std::string_view bytes = unread_.empty() ? fresh : unread_.append(fresh);
        const RequestReader::State state = reader_->read(bytes);
        unread_ = std::string(bytes);
        count_body_bytes();

        if (state == RequestReader::State::complete) {
            serve(std::static_pointer_cast<Connection>(shared_from_this()));
        } else if (state == RequestReader::State::refused) {
            reply(refusal_response(Refusal(reader_->problem())), false);
        } else if (body_bytes_counted_ > small_body_bytes &&
                   connections_.body_bytes_held > held_body_bytes_max) {
            reply(refusal_response(Refusal(problems::busy)), false);
        } else if (reader_->take_continue()) {
            pending_ = "HTTP/1.1 100 Continue\r\n\r\n";
            write_then(&Connection::await_input);
        } else {
            await_input();
        }
    }

    void begin_request() {
        request_.peer_address = peer_address_;
        request_.watch_for_hangup = [this](std::function<void()> action) {
            watch_for_hangup(std::move(action));
        };
        reader_.emplace(request_, *connections_.handler, connections_.options.header_bytes_max);
        allow(connections_.options.request_ms);
    }

    void count_body_bytes() {
        connections_.body_bytes_held += request_.body.size() - body_bytes_counted_;
        body_bytes_counted_ = request_.body.size();
    }

    static Detached serve(std::shared_ptr<Connection> self) {
        self->deadline_ms_ = INT64_MAX;
        const Response response = co_await self->connections_.handler->handle(self->request_);
        if (response.stream) {
            auto outlet = std::make_unique<SocketOutlet>(self->connections_, std::move(self->socket_));
            outlet->send(response_bytes(response, true));
            response.stream(std::move(outlet));
        } else {
            self->reply(response, self->reader_->keeps_alive() && !self->connections_.stopping);
        }
    }

    void reply(const Response& response, bool keep_alive) {
        pending_ = response_bytes(response, keep_alive, request_.method != "HEAD");
        std::exchange(request_, Request());  // Unlike assigning, this frees the body's memory.
        count_body_bytes();
        allow(connections_.options.request_ms);
        write_then(keep_alive ? &Connection::rest : &Connection::linger);
    }

    void write_then(void (Connection::*next)()) {
        switch (write_pending()) {
            case Written::all: return (this->*next)();
            case Written::some: return when_ready(Socket::wait_write, [this, next] { write_then(next); });
            case Written::failed: return close();
        }
    }

    void rest() {
        reader_.reset();
        allow(connections_.options.idle_ms);
        if (unread_.empty()) return await_input();
        // Through the loop, so that a long pipeline neither deepens the stack nor starves others.
        boost::asio::post(socket_.get_executor(), [self = shared_from_this(), this] { take_input({}); });
    }

    void linger() {
        reader_.reset();
        allow(linger_ms);
        SocketError ignored;
        socket_.shutdown(Socket::shutdown_send, ignored);
        discard_input();
    }

    void discard_input() {
        when_ready(Socket::wait_read, [this] {
            if (read_available()) discard_input();
        });
    }

    void watch_for_hangup(std::function<void()> action) {
        on_hangup_ = std::move(action);
        SocketError error;
        if (!on_hangup_) {
            socket_.cancel(error);
            return;
        }
        when_ready(Socket::wait_read, [this] {
            SocketError gone;
            if (on_hangup_ && socket_.available(gone) == 0) on_hangup_();
        });
    }

    std::string peer_address_;
    std::string unread_;
    Request request_;
    std::optional<RequestReader> reader_;  // From a request's first byte until its answer has been written.
    std::function<void()> on_hangup_;
    std::int64_t deadline_ms_ = 0;
    std::size_t body_bytes_counted_ = 0;
};

void Connections::adopt(Socket socket) {
    SocketError error;
    socket.set_option(boost::asio::ip::tcp::no_delay(true), error);
    socket.non_blocking(true, error);
    if (!error) std::make_shared<Connection>(*this, std::move(socket))->start();
}

void Connections::sweep() {
    const std::int64_t now_ms = steady_clock_ms();
    for (Connection* connection : open) {
        if (connection->should_close(now_ms)) connection->close();
    }
}

}  // namespace reality::http
