#include "reality/connectors/sources/email/mime.hpp"

#include <algorithm>
#include <array>

#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/unicode.hpp"
#include "reality/connectors/mail/own_words.hpp"
#include "reality/connectors/sources/email/gmime.hpp"
#include "reality/connectors/sources/email/mail_html.hpp"

namespace reality::connectors {
namespace {

constexpr std::size_t mail_structure_lines_max = 5000;
constexpr std::size_t mail_parsed_field_bytes_max = 131'072;
constexpr std::size_t mail_address_separators_max = 500;
constexpr std::size_t mail_recipients_max = 100;
constexpr int mail_depth_max = 16;

std::string_view or_empty(const char* text) {
    return text ? text : "";
}

/// The name, in lower case, of the header field that the line would start.
std::string field_name(std::string_view line) {
    const std::size_t colon = line.find(':');
    const std::string_view name = trim(line.substr(0, colon));
    const bool is_name =
        colon != std::string_view::npos && std::ranges::all_of(name, [](char c) { return c > ' '; });
    return is_name ? to_lower(name) : "";
}

// GMime has no limits. It makes an object of each field, part and address, also in attached mails, recurses
// into address groups, and takes quadratic time over `a,a,a,…`. So whatever could be one of these is counted
// first.
void check_mail_structure(std::string_view bytes) {
    constexpr auto address_fields = std::to_array<std::string_view>(
        {"from", "sender", "reply-to", "to", "cc", "bcc", "delivered-to", "x-original-to"});
    std::size_t lines = 0;
    std::size_t parsed_bytes = 0;
    std::size_t separators = 0;
    bool holds_addresses = false;
    bool is_parsed = false;
    while (!bytes.empty()) {
        const std::string_view line = bytes.substr(0, bytes.find('\n'));
        bytes.remove_prefix(std::min(line.size() + 1, bytes.size()));
        if (!line.starts_with(' ') && !line.starts_with('\t')) {
            const std::string name = field_name(line);
            if (!name.empty() || line.starts_with("--")) ++lines;
            holds_addresses = std::ranges::find(address_fields, name) != address_fields.end();
            is_parsed = holds_addresses || name == "subject" || name == "date" || name == "message-id" ||
                        name.starts_with("content-");
        }
        if (is_parsed) parsed_bytes += line.size();
        if (holds_addresses)
            separators += static_cast<std::size_t>(
                std::ranges::count_if(line, [](char c) { return c == ':' || c == ','; }));
        if (lines > mail_structure_lines_max || parsed_bytes > mail_parsed_field_bytes_max ||
            separators > mail_address_separators_max)
            throw RejectedMail("too-complex");
    }
}

void add_addresses(InternetAddressList* list, std::vector<std::string>& addresses) {
    for (int i = 0; i < internet_address_list_length(list) && addresses.size() < mail_recipients_max; ++i) {
        InternetAddress* entry = internet_address_list_get_address(list, i);
        if (INTERNET_ADDRESS_IS_GROUP(entry)) {
            add_addresses(internet_address_group_get_members(INTERNET_ADDRESS_GROUP(entry)), addresses);
            continue;
        }
        const char* written = internet_address_mailbox_get_idn_addr(INTERNET_ADDRESS_MAILBOX(entry));
        std::string address = to_lower(replace_invalid_utf8(or_empty(written)));
        if (address.find('@') != std::string::npos &&
            std::ranges::find(addresses, address) == addresses.end())
            addresses.push_back(std::move(address));
    }
}

std::vector<std::string> addresses_in(const Mail& mail, std::initializer_list<std::string_view> fields) {
    std::vector<std::string> addresses;
    for (const std::string_view field : fields)
        for (const std::string_view value : mail.headers.values_of(field))
            if (const auto list = own(internet_address_list_parse(nullptr, std::string(value).c_str())))
                add_addresses(list.get(), addresses);
    return addresses;
}

bool has_type(GMimeObject* part, const char* type, const char* subtype) {
    return g_mime_content_type_is_type(g_mime_object_get_content_type(part), type, subtype) != 0;
}

/// A phone's message may arrive with its text as a file.
enum class TextParts { unnamed, all };

bool is_text(GMimeObject* part, TextParts wanted) {
    if (!GMIME_IS_TEXT_PART(part) || !(has_type(part, "text", "plain") || has_type(part, "text", "html")))
        return false;
    return wanted == TextParts::all || (g_mime_part_is_attachment(GMIME_PART(part)) == 0 &&
                                        g_mime_part_get_filename(GMIME_PART(part)) == nullptr);
}

bool has_parameter(GMimeObject* part, const char* name, std::string_view value) {
    return equals_ignoring_case(or_empty(g_mime_object_get_content_type_parameter(part, name)), value);
}

PartText text_of_leaf(GMimeObject* part) {
    const std::unique_ptr<char, decltype(&g_free)> decoded(g_mime_text_part_get_text(GMIME_TEXT_PART(part)),
                                                           g_free);
    std::string text = replace_invalid_utf8(or_empty(decoded.get()));
    if (has_type(part, "text", "html")) return read_mail_html(text);
    if (has_parameter(part, "format", "flowed"))
        return {join_flowed_lines(text, has_parameter(part, "delsp", "yes"))};
    return {std::move(text)};
}

PartText text_of_part(GMimeObject* part, TextParts wanted, int depth = 0) {
    if (!GMIME_IS_MULTIPART(part)) return is_text(part, wanted) ? text_of_leaf(part) : PartText();
    if (depth == mail_depth_max) throw RejectedMail("too-complex");
    GMimeMultipart* parts = GMIME_MULTIPART(part);
    const bool are_alternatives = has_type(part, "multipart", "alternative");
    PartText all;
    for (int i = 0; i < g_mime_multipart_get_count(parts); ++i) {
        const PartText more = text_of_part(g_mime_multipart_get_part(parts, i), wanted, depth + 1);
        if (trim(more.text).empty()) continue;
        // Alternatives say the same thing. The plainest comes first, but marks beat reading its lines.
        if (are_alternatives && !all.text.empty()) {
            if (!more.is_marked) continue;
            all.text.clear();
        }
        all.text.append(more.text).append("\n");
        all.is_marked = all.is_marked || more.is_marked;
    }
    return all;
}

bool ends_in_attachment(GMimeObject* part, TextParts wanted) {
    if (!GMIME_IS_MULTIPART(part)) return !is_text(part, wanted);
    const int count = g_mime_multipart_get_count(GMIME_MULTIPART(part));
    return count > 0 &&
           ends_in_attachment(g_mime_multipart_get_part(GMIME_MULTIPART(part), count - 1), wanted);
}

std::string text_of_body(GMimeObject* body, bool is_cut) {
    for (const TextParts wanted : {TextParts::unnamed, TextParts::all}) {
        std::string text = body ? text_of_part(body, wanted).text : "";
        if (trim(text).empty()) continue;
        if (is_cut && !ends_in_attachment(body, wanted)) break;
        return text;
    }
    if (is_cut) throw RejectedMail("too-large");
    return {};
}

/// GMime ends a line only at LF.
bool has_bare_cr_line_ends(std::string_view bytes) {
    const std::size_t end = bytes.find_first_of("\r\n");
    return end != std::string_view::npos && bytes[end] == '\r' &&
           bytes.substr(std::min(bytes.find_first_not_of('\r', end), bytes.size()), 1) != "\n";
}

Owned<GMimeMessage> construct_message(std::string_view bytes) {
    const auto stream = own(g_mime_stream_mem_new_with_buffer(bytes.data(), bytes.size()));
    const auto parser = own(g_mime_parser_new_with_stream(stream.get()));
    return own(g_mime_parser_construct_message(parser.get(), nullptr));
}

}  // namespace

Mail parse_mail(std::string_view bytes, bool is_cut) {
    if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
    std::string with_lf;
    if (has_bare_cr_line_ends(bytes)) {
        with_lf = bytes;
        std::ranges::replace(with_lf, '\r', '\n');
        bytes = with_lf;
    }
    check_mail_structure(bytes);
    const auto lock = lock_gmime();
    const auto message = construct_message(bytes);
    if (!message) throw RejectedMail("unreadable");

    Mail mail;
    GMimeHeaderList* headers = g_mime_object_get_header_list(GMIME_OBJECT(message.get()));
    for (int i = 0; i < g_mime_header_list_get_count(headers); ++i) {
        GMimeHeader* header = g_mime_header_list_get_header_at(headers, i);
        std::string value(trim(or_empty(g_mime_header_get_raw_value(header))));
        std::erase_if(value, [](char c) { return c == '\r' || c == '\n'; });
        mail.headers.fields.emplace_back(to_lower(or_empty(g_mime_header_get_name(header))),
                                         std::move(value));
    }
    // GMime would cut an irregular id short, and two mails would then share one.
    if (const auto ids = mail.headers.values_of("message-id"); !ids.empty()) {
        const std::string_view id = ids.front().substr(ids.front().find('<') + 1);
        mail.message_id = replace_invalid_utf8(trim(id.substr(0, id.find('>'))));
    }
    mail.authors = addresses_in(mail, {"from"});
    mail.recipients = addresses_in(mail, {"to", "cc", "delivered-to", "x-original-to"});
    mail.subject = replace_invalid_utf8(trim(or_empty(g_mime_message_get_subject(message.get()))));

    GMimeObject* body = g_mime_message_get_mime_part(message.get());
    mail.is_report = body != nullptr && has_type(body, "multipart", "report");
    mail.text = text_of_body(body, is_cut);
    return mail;
}

}  // namespace reality::connectors
