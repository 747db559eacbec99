#include "reality/connectors/sources/twitch/network/wire.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>

namespace reality::connectors::twitch {

void Wire::FreeChain::operator()(BIO* chain) const {
    // Or OpenSSL would say goodbye on a descriptor that may be someone else's by now.
    SSL* session = nullptr;
    if (BIO_get_ssl(chain, &session) > 0) SSL_set_quiet_shutdown(session, 1);
    BIO_free_all(chain);
}

void Wire::start(SSL_CTX* tls, const std::string& host) {
    socket.non_blocking(true);
    socket.set_option(asio::ip::tcp::no_delay(true));
    chain_.reset(BIO_new_socket(socket.native_handle(), BIO_NOCLOSE));
    if (!chain_) throw std::bad_alloc();
    if (!tls) return;
    BIO* secure = BIO_new_ssl(tls, 1);
    if (!secure) throw std::bad_alloc();
    chain_.reset(BIO_push(secure, chain_.release()));
    SSL* session = nullptr;
    BIO_get_ssl(secure, &session);
    std::string name = host;
    if (SSL_set1_host(session, name.c_str()) != 1 ||
        SSL_ctrl(session, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name.data()) != 1)
        throw boost::system::system_error(asio::error::invalid_argument);
}

void Wire::close() {
    WireError ignored;
    socket.close(ignored);
}

void Wire::forget_certificates() {
    SSL* session = nullptr;
    if (BIO_get_ssl(chain_.get(), &session) <= 0) return;
    // Nothing reads these lists after the handshake, since there is no renegotiation or resumption.
    for (STACK_OF(X509) * list : {SSL_get_peer_cert_chain(session), SSL_get0_verified_chain(session)}) {
        while (X509* certificate = sk_X509_pop(list)) X509_free(certificate);
    }
}

bool Wire::has_input() {
    pollfd input{socket.native_handle(), POLLIN};
    return ::poll(&input, 1, 0) != 0;
}

std::string Wire::describe(const WireError& error) const {
    return tls_failure_.empty() ? error.message() : tls_failure_;
}

Wire::Progress Wire::attempt(const std::optional<asio::mutable_buffer>& buffer) {
    if (!socket.is_open()) return {asio::error::operation_aborted};
    Progress progress;
    if (buffer ? buffer->size() == 0 : outgoing_.empty()) return progress;
    BIO* chain = chain_.get();
    ERR_clear_error();
    errno = 0;
    if ((buffer ? BIO_read_ex(chain, buffer->data(), buffer->size(), &progress.bytes)
                : BIO_write_ex(chain, outgoing_.data(), outgoing_.size(), &progress.bytes)) > 0)
        return progress;
    const int system_error = errno;
    if (BIO_should_retry(chain) != 0)
        return {.awaits = BIO_should_write(chain) != 0 ? Socket::wait_write : Socket::wait_read};

    if (const char* reason = ERR_reason_error_string(ERR_peek_error()))
        tls_failure_ = std::string("TLS: ") + reason;
    if (system_error != 0) return {WireError(system_error, boost::system::system_category())};
    return {asio::error::eof};
}

}  // namespace reality::connectors::twitch
