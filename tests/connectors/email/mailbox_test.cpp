#include <csignal>
#include <filesystem>

#include "reality/codec/system/system.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/tests/connectors/email/dovecot.hpp"
#include "reality/tests/connectors/email/mailed_game.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::test {
namespace {

struct PolledGame : MailedGame {
    explicit PolledGame(const std::string& server_settings = "") : server(server_settings) {
        bridge.files().write("imap.password", std::string(Dovecot::password) + "\r\n");
    }

    /// A null in `changes` takes that key out of `imap`.
    JsonObject options(const JsonObject& changes = {}) const {
        JsonObject imap{
            {"host", "127.0.0.1"}, {"port", server.tls_port()},       {"caFile", server.certificate()},
            {"user", "gate"},      {"passwordFile", "imap.password"}, {"pollS", 0.05}};
        for (const auto& [key, value] : changes) {
            if (value.is_null())
                imap.erase(key);
            else
                imap.set(key, value);
        }
        return {{"mode", "imap"}, {"domain", "garden.example"}, {"maxBytes", 65'536}, {"imap", imap}};
    }

    void wait_for_mailbox(const std::string& contents, std::size_t signal_count) {
        const bool came =
            eventually([&] { return signals() >= signal_count && server.contents() == contents; });
        INFO(server.contents() << "\n"
                               << (source ? source->output() + source->errors() : bridge.daemon().output())
                               << server.log());
        REQUIRE(came);
    }

    void stop_source() const {
        source->signal(SIGTERM);
        CHECK(source->wait() == 0);
    }

    Dovecot server;
};

TEST_CASE("a supervised source empties a mailbox over TLS and flags what it cannot use") {
    PolledGame game;
    const Dovecot& server = game.server;
    server.deliver("0", game.mail("read-before"), "S");
    server.deliver("1", game.mail("deleted-by-someone"), "ST");
    server.deliver("2", "\x01\xFF");
    server.deliver("3", game.mail("away", "open the door", "Auto-Submitted: auto-replied\n"));
    server.deliver("4",
                   game.mail("odd", "open the door \xE9", "Content-Type: text/plain; charset=x-unknown\n"));
    server.deliver(
        "5", game.mail("photo",
                       "--b\n\nopen the door\n--b\nContent-Type: image/png\n\n" + std::string(200'000, 'A'),
                       "Content-Type: multipart/mixed; boundary=b\n"));
    server.deliver("6", game.mail("long", "open the door " + std::string(200'000, 'A')));
    server.deliver("7", game.mail("wrong", "close it"));
    server.deliver("8", "From: robin@player.example\nTo: GATE+ROBIN@garden.example\n\nlantern\n");
    // As a crash leaves a handled mail between marking and expunging it.
    server.deliver("9", game.mail("half-removed"), "STa");
    JsonObject options = game.options();
    options.set("rules", JsonArray{JsonObject{{"words", JsonArray{"lantern"}},
                                              {"to", JsonObject{{"pointer", "/tag"}}},
                                              {"signal", "hook.door"}}});
    game.supervise(options);
    game.wait_for_mailbox("0:S 1:ST 2:FS 3:FS 6:FS 7:FS", 3);
    game.check_save(3);

    CHECK(eventually([&] { return game.bridge.daemon().output().find("no-answer") != std::string::npos; }));
    const std::string log = game.bridge.daemon().output();
    CHECK_CONTAINS(log, "auto-reply");
    for (const char* secret : {"player.example", "the door", "wörd"})
        CHECK(log.find(secret) == std::string::npos);
}

TEST_CASE("STARTTLS works with a bearer token that is renewed while the source runs") {
    const std::string mechanism = GENERATE("oauthbearer", "xoauth2");
    PolledGame game("auth_mechanisms = plain " + mechanism);
    game.server.deliver("1", game.mail("a"));
    game.bridge.files().write("bearer", Dovecot::bearer(1000));
    game.start_alone(game.options({{"port", game.server.plain_port()},
                                   {"tls", "starttls"},
                                   {"passwordFile", nullptr},
                                   {"bearerFile", "bearer"}}));
    game.source->wait_for_line("refuses the user or the bearer token");
    game.bridge.files().write("bearer", Dovecot::bearer(wall_clock_ms() / 1000 + 3600));
    game.wait_for_mailbox("", 1);
    game.check_save(1);
    CHECK_CONTAINS(game.server.log(), "method=" + to_upper(mechanism));
    CHECK_CONTAINS(game.server.log(), ", TLS,");
}

TEST_CASE("no password goes to a server that is not trusted or drops STARTTLS") {
    const bool has_tls = GENERATE(true, false);
    PolledGame game(has_tls ? "" : "ssl = no");
    game.start_alone(
        game.options({{"port", game.server.plain_port()}, {"tls", "starttls"}, {"caFile", nullptr}}));
    game.source->wait_for_line(has_tls ? "certificate is not trusted" : "does not offer STARTTLS");
    game.stop_source();
    CHECK(game.server.log().find("user=<gate>") == std::string::npos);
}

TEST_CASE("keepDays deletes only old unflagged mail that was handled") {
    PolledGame game;
    game.server.deliver("1", game.mail("old"), "", 9);
    game.server.deliver("2", game.mail("old-and-wrong", "close it"), "", 9);
    game.server.deliver("3", game.mail("old-and-not-ours"), "S", 9);
    game.server.deliver("4", game.mail("recent"), "", 1);
    game.start_alone(game.options({{"keepDays", 5}, {"port", game.server.plain_port()}, {"tls", false}}));
    game.wait_for_mailbox("2:FS 3:S 4:Sa", 2);
    game.check_save(2);
}

TEST_CASE("without UIDPLUS handled mail is only marked") {
    PolledGame game("imap_capability = IMAP4rev1");
    game.server.deliver("1", game.mail("a"));
    game.start_alone(game.options());
    game.source->wait_for_line("email.expunge-unsupported");
    game.wait_for_mailbox("1:STa", 1);
    game.start_alone(game.options({{"mailbox", "Boîte"}}));
    game.source->wait_for_line("SELECT: the server refuses");
}

TEST_CASE("the checkpoint finds mail that somebody has opened and survives a new UIDVALIDITY") {
    PolledGame game;
    const JsonObject options = game.options({{"keepDays", 5}});
    game.server.deliver("1", game.mail("a"));
    game.start_alone(options);
    game.wait_for_mailbox("1:Sa", 1);
    game.stop_source();

    game.server.deliver("2", game.mail("opened"), "S");
    game.start_alone(options);
    game.wait_for_mailbox("1:Sa 2:Sa", 2);
    game.stop_source();

    game.server.renumber(200);
    game.server.deliver("1", game.mail("new"));
    game.server.deliver("2", game.mail("a"));
    game.start_alone(options);
    game.source->wait_for_line("email.renumbered");
    game.wait_for_mailbox("1:Sa 2:Sa", 3);
    game.check_save(3);
}

TEST_CASE("a mail that the server cannot read holds up no other and is not lost") {
    namespace fs = std::filesystem;
    const std::string failure = GENERATE("disconnect-immediately", "no-after");
    PolledGame game("imap_fetch_failure = " + failure);
    // With a flag, here D for draft, Dovecot leaves the file where it is.
    game.server.deliver("1", game.mail("locked"), "D");
    fs::permissions(game.server.path_of("1", "D"), fs::perms::none);
    game.server.deliver("2", game.mail("b"));
    game.start_alone(game.options());
    game.wait_for_mailbox("1:D", 1);
    game.source->wait_for_line("imap: ");
    fs::permissions(game.server.path_of("1", "D"), fs::perms::all);
    game.wait_for_mailbox("", 2);
    game.check_save(2);
}

TEST_CASE("killing the source or the bridge loses no mail and repeats no signal") {
    PolledGame game;
    constexpr std::size_t rounds = 8;
    constexpr std::size_t mails_per_round = 15;
    game.start_alone(game.options());
    for (std::size_t round = 0; round < rounds; ++round) {
        // The source must find the whole round waiting, so that the kill falls in the middle of its work.
        game.source->signal(SIGSTOP);
        for (std::size_t i = round * mails_per_round; i < (round + 1) * mails_per_round; ++i)
            game.server.deliver(std::to_string(1000 + i), game.mail(std::to_string(i)));
        const std::size_t before = game.signals();
        game.source->signal(SIGCONT);
        REQUIRE(eventually([&] { return game.signals() > before; }));
        if (round % 3 != 0) game.bridge.daemon().kill();
        if (round % 3 != 1) game.source->kill();
        if (round % 3 != 0) game.bridge.start();
        if (round % 3 != 1) game.start_alone(game.options());
    }
    game.wait_for_mailbox("", rounds * mails_per_round);
    game.check_save(rounds * mails_per_round);
}

}  // namespace
}  // namespace reality::test
