#include "reality/connectors/sources/email/letter.hpp"

#include <algorithm>

#include "reality/codec/text/ascii.hpp"
#include "reality/connectors/kit/contract/contract.hpp"
#include "reality/connectors/sources/email/gmime.hpp"

namespace reality::connectors {
namespace {

bool fits_in_brackets(std::string_view text) {
    return !text.empty() &&
           std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~' && c != '<' && c != '>'; });
}

}  // namespace

std::string sole_address_in(const std::string& text) {
    const auto lock = lock_gmime();
    const auto list = own(internet_address_list_parse(nullptr, text.c_str()));
    if (!list || internet_address_list_length(list.get()) != 1) return "";
    InternetAddress* entry = internet_address_list_get_address(list.get(), 0);
    if (!INTERNET_ADDRESS_IS_MAILBOX(entry)) return "";
    const std::string address = internet_address_mailbox_get_idn_addr(INTERNET_ADDRESS_MAILBOX(entry));
    return fits_in_brackets(address) && address.find('@') != std::string::npos ? address : "";
}

std::string write_letter(const Letter& letter) {
    constexpr std::size_t subject_bytes_max = 900;
    const std::string from = sole_address_in(letter.from);
    const std::string to = sole_address_in(letter.to);
    const auto lock = lock_gmime();
    const auto message = own(g_mime_message_new(TRUE));
    const auto set_field = [&](const char* name, const std::string& value) {
        g_mime_object_set_header(GMIME_OBJECT(message.get()), name, value.c_str(), "utf-8");
    };
    const auto authors = own(internet_address_list_parse(nullptr, letter.from.c_str()));
    internet_address_list_append(g_mime_message_get_from(message.get()), authors.get());
    g_mime_message_add_mailbox(message.get(), GMIME_ADDRESS_TYPE_TO, nullptr, to.c_str());
    g_mime_message_set_subject(message.get(), printable(letter.subject, subject_bytes_max).c_str(), "utf-8");
    const std::unique_ptr<GDateTime, decltype(&g_date_time_unref)> now(g_date_time_new_now_utc(),
                                                                       g_date_time_unref);
    g_mime_message_set_date(message.get(), now.get());
    set_field("Message-ID", "<" + letter.id + from.substr(from.rfind('@')) + ">");

    std::vector<std::string> thread;
    for (const std::string& id : letter.thread) {
        if (fits_in_brackets(id)) thread.push_back("<" + id + ">");
    }
    if (!thread.empty()) {
        set_field("In-Reply-To", thread.back());
        set_field("References", join(thread, " "));
    }
    set_field("Auto-Submitted", letter.is_reply ? "auto-replied" : "auto-generated");
    set_field("X-Auto-Response-Suppress", "All");  // Exchange does not read the field above.

    const auto body = own(g_mime_text_part_new_with_subtype("plain"));
    const auto content = own(g_mime_stream_mem_new());
    g_mime_stream_write_string(content.get(), (letter.text + "\n").c_str());
    g_mime_stream_reset(content.get());
    g_mime_part_set_content(
        GMIME_PART(body.get()),
        own(g_mime_data_wrapper_new_with_stream(content.get(), GMIME_CONTENT_ENCODING_DEFAULT)).get());
    g_mime_text_part_set_charset(body.get(), "utf-8");
    g_mime_part_set_content_encoding(GMIME_PART(body.get()), GMIME_CONTENT_ENCODING_QUOTEDPRINTABLE);
    g_mime_message_set_mime_part(message.get(), GMIME_OBJECT(body.get()));

    const std::unique_ptr<GMimeFormatOptions, decltype(&g_mime_format_options_free)> format(
        g_mime_format_options_new(), g_mime_format_options_free);
    g_mime_format_options_set_newline_format(format.get(), GMIME_NEWLINE_FORMAT_DOS);
    const std::unique_ptr<char, decltype(&g_free)> written(
        g_mime_object_to_string(GMIME_OBJECT(message.get()), format.get()), g_free);
    return written.get();
}

}  // namespace reality::connectors
