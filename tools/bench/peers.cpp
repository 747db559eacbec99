#include "reality/tools/bench/peers.hpp"

#include <algorithm>
#include <filesystem>

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/platform/files.hpp"
#include "reality/tools/bench/http.hpp"

namespace reality::bench {
namespace {

const std::string& peer_message() {
    static const std::string message(message_bytes, 'x');
    return message;
}

// Its files are relative to nginx's prefix.
std::string nchan_configuration(const Plan& plan, int port) {
    const std::size_t connections = plan.streams + plan.round.clients + 128;
    return "load_module " + compact_json(std::filesystem::absolute(plan.nchan_module).string()) + R"(;
daemon off;
master_process off;
pid nginx.pid;
error_log stderr notice;
events { worker_connections )" +
           std::to_string(connections) + R"(; }
http {
    access_log off;
    keepalive_requests 1000000000;
    client_body_temp_path nginx-temp;
    fastcgi_temp_path nginx-temp;
    proxy_temp_path nginx-temp;
    scgi_temp_path nginx-temp;
    uwsgi_temp_path nginx-temp;
    server {
        listen 127.0.0.1:)" +
           std::to_string(port) + R"(;
        nchan_channel_id $arg_channel;
        location = /publish { nchan_publisher; }
        location = /events { nchan_subscriber eventsource; nchan_subscriber_first_message newest; }
    }
}
)";
}

std::string nats_inbox(std::size_t client) {
    return "inbox." + std::to_string(client);
}

void greet_nats(const Connection& connection, std::size_t client) {
    connection.send("CONNECT {\"verbose\":false,\"headers\":true}\r\nSUB " + nats_inbox(client) +
                    " 1\r\nPING\r\n");
    for (std::string reply; reply.find("PONG\r\n") == std::string::npos;) connection.receive(reply);
}

/// JetStream's one line of JSON; nothing until it is whole. The server's own pings may surround it.
std::optional<std::string_view> jetstream_answer(std::string_view bytes) {
    const auto head_end = bytes.find("\r\n", bytes.find("MSG "));
    if (head_end == std::string_view::npos) return std::nullopt;
    bytes.remove_prefix(head_end + 2);
    const auto end = bytes.find("\r\n");
    if (end == std::string_view::npos) return std::nullopt;
    const std::string_view answer = bytes.substr(0, end);
    if (answer.find(R"("error")") != std::string_view::npos)
        throw Error("NATS refused: " + in_quotes(answer));
    return answer;
}

}  // namespace

Peer::Peer(int port, std::vector<std::string> command, std::string log_path, std::string_view ready_line)
    : port_(port), process_(std::move(command), std::move(log_path)) {
    process_.wait_for_line(ready_line);
}

// Rewriting its log in the background would slow Redis in its own turn and the bridge in the next.
Peer Peer::redis(const Plan& plan, const std::string& folder) {
    const int port = free_port();
    return {port,
            {plan.redis_program, "--bind", "127.0.0.1", "--port", std::to_string(port), "--dir", folder,
             "--appendonly", "yes", "--appendfsync", "always", "--save", "", "--auto-aof-rewrite-percentage",
             "0"},
            folder + "/redis.log",
            "Ready to accept connections"};
}

Peer Peer::nats(const Plan& plan, const std::string& folder) {
    const int port = free_port();
    return {port,
            {plan.nats_program, "--addr", "127.0.0.1", "--port", std::to_string(port), "--jetstream",
             "--store_dir", folder},
            folder + "/nats.log",
            "Server is ready"};
}

Peer Peer::mosquitto(const Plan& plan, const std::string& folder) {
    const int port = free_port();
    const std::string path = folder + "/mosquitto.conf";
    replace_file(
        path, "allow_anonymous true\nset_tcp_nodelay true\nlistener " + std::to_string(port) + " 127.0.0.1\n",
        FileAccess::everyone);
    return {port, {plan.mosquitto_program, "-c", path}, folder + "/mosquitto.log", " running"};
}

// nginx announces no readiness, but it logs its limit on open files just after it starts to listen.
Peer Peer::nchan(const Plan& plan, const std::string& folder) {
    const int port = free_port();
    replace_file(folder + "/nginx.conf", nchan_configuration(plan, port), FileAccess::owner_only);
    return {port,
            {plan.nginx_program, "-p", std::filesystem::absolute(folder), "-c", "nginx.conf", "-e", "stderr"},
            folder + "/nginx.log",
            "RLIMIT_NOFILE"};
}

std::uint64_t RedisAppends::write_request(std::string& out) {
    for (std::size_t i = 0; i < depth_; ++i) {
        const std::string key = "player:" + std::to_string(scatter(sent_++) % peer_keys);
        out.append("*5\r\n$4\r\nXADD\r\n$").append(std::to_string(key.size())).append("\r\n").append(key);
        out.append("\r\n$1\r\n*\r\n$3\r\njws\r\n$").append(std::to_string(message_bytes)).append("\r\n");
        out.append(peer_message()).append("\r\n");
    }
    return sent_;
}

// Each new entry's id comes as two lines: a dollar sign and its length, then the id.
bool RedisAppends::check_reply(std::uint64_t /*ticket*/, std::string_view bytes) {
    if (bytes.starts_with('-') || bytes.find("\n-") != std::string_view::npos ||
        bytes.find("$-") != std::string_view::npos)
        throw Error("Redis did not append: " + in_quotes(bytes));
    return static_cast<std::size_t>(std::ranges::count(bytes, '\n')) == 2 * depth_;
}

NatsPublications::NatsPublications(const Server& nats) {
    const std::string stream = R"({"name":"bench","subjects":["player.*"],"storage":"file"})";
    const Connection connection(nats.port);
    greet_nats(connection, 0);
    connection.send("PUB $JS.API.STREAM.CREATE.bench " + nats_inbox(0) + " " + std::to_string(stream.size()) +
                    "\r\n" + stream + "\r\n");
    for (std::string reply; !jetstream_answer(reply);) connection.receive(reply);
}

void NatsPublications::greet(const Connection& connection, std::size_t client) {
    greet_nats(connection, client);
}

std::uint64_t NatsPublications::write_request(std::string& out) {
    std::string headers = "NATS/1.0\r\nNats-Msg-Id: ";
    append_scattered_hex(headers, sent_);
    headers += "\r\n\r\n";
    out.append("HPUB player.").append(std::to_string(scatter(sent_) % peer_keys));
    out.append(" ").append(nats_inbox(client_)).append(" ").append(std::to_string(headers.size()));
    out.append(" ").append(std::to_string(headers.size() + message_bytes)).append("\r\n");
    out.append(headers).append(peer_message()).append("\r\n");
    return sent_++;
}

bool NatsPublications::check_reply(std::uint64_t /*ticket*/, std::string_view bytes) {
    const auto answer = jetstream_answer(bytes);
    if (!answer) return false;
    if (number_after(*answer, R"("seq":)") == 0 || answer->find("duplicate") != std::string_view::npos)
        throw Error("NATS did not store a message: " + in_quotes(*answer));
    return true;
}

std::uint64_t NchanPublications::write_request(std::string& out) {
    append_request(out, "POST /publish?channel=" + std::to_string(scatter(sent_) % channels_), "",
                   peer_message());
    return sent_++;
}

bool NchanPublications::check_reply(std::uint64_t /*ticket*/, std::string_view bytes) {
    return reply_body(bytes, status_).has_value();
}

std::vector<Connection> open_nchan_streams(const Server& nchan, std::size_t count, std::size_t channels) {
    std::vector<Connection> streams;
    streams.reserve(count);
    for (std::size_t channel = 0; channel < count; ++channel) {
        const Connection& stream = streams.emplace_back(nchan.port);
        stream.send("GET /events?channel=" + std::to_string(channel % channels) +
                    " HTTP/1.1\r\nHost: 127.0.0.1\r\nAccept: text/event-stream\r\n\r\n");
        for (std::string reply; !reply_body(reply, 200);) stream.receive(reply);
    }
    return streams;
}

}  // namespace reality::bench
