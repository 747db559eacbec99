#include "reality/connectors/sources/email/mailbox_reader.hpp"

#include <algorithm>

#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/system/system.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/time.hpp"

namespace reality::connectors {
namespace {

/// quest'n'click's, so that mail which it handled expires too.
constexpr std::string_view handled_keyword = "$QuestNClick";
/// They must fit in the checkpoint. Further mail waits until the server hands out one of these.
constexpr std::size_t unfetched_mails_max = 1000;

std::string uids_after(std::int64_t uid) {
    return "UID " + std::to_string(std::min(uid + 1, imap_uid_max)) + ":*";
}

}  // namespace

MailboxReader::MailboxReader(const MailIntake& intake, const Field& section, MailboxCheckpoint& checkpoint)
    : intake_(intake),
      source_(intake.source),
      checkpoint_(checkpoint),
      name_(section["mailbox"].string()),
      identity_(
          sha256_hex(to_lower(section["host"].string()) + "\n" + section["user"].string() + "\n" + name_)
              .substr(0, 16)),
      keep_days_(section["keepDays"].optional_integer()),
      backlog_days_(section["backlogDays"].integer()) {}

void MailboxReader::open(ImapSession& session) {
    folder_.emplace(session, name_);
    can_expunge_ = session.offers("UIDPLUS");
    warn_of_lost_flags();
    if (checkpoint_.mailbox != identity_ || checkpoint_.validity != folder_->validity()) start_afresh();
}

// Another mailbox, or one that was numbered afresh: of what it holds now, only recent unseen mail is new.
void MailboxReader::start_afresh() {
    checkpoint_.started_at_ms = wall_clock_ms();
    std::int64_t last_uid = folder_->highest_uid();
    if (!folder_->keeps("\\Seen")) {
        // Nothing will show which of those have been read, so the checkpoint starts below them.
        if (const Uids backlog = unseen_mail("SINCE"); !backlog.empty())
            last_uid = std::min(last_uid, *backlog.begin() - 1);
    }
    if (const Uids older = unseen_mail("BEFORE"); !older.empty())
        source_.log("email.backlog-skipped", {{"mails", std::ssize(older)}, {"backlogDays", backlog_days_}});
    if (checkpoint_.mailbox == identity_) source_.log("email.renumbered");
    checkpoint_.mailbox = identity_;
    checkpoint_.validity = folder_->validity();
    checkpoint_.last_uid = last_uid;
    checkpoint_.unfetched.clear();
    checkpoint_.save(source_);
}

void MailboxReader::read_new_mail() {
    const std::int64_t earlier_uid = checkpoint_.last_uid;
    handle_all(new_mail());
    // A mail that is moved here keeps its date, so it may have expired already.
    if (checkpoint_.last_uid != earlier_uid) remove_expired_mail(uids_after(earlier_uid) + " ");
}

void MailboxReader::read_all_mail() {
    Uids uids = folder_->keeps("\\Seen") ? unseen_mail("SINCE") : Uids();
    uids.merge(new_mail());
    handle_all(std::move(uids));
    remove_expired_mail("");
}

Uids MailboxReader::new_mail() {
    Uids uids = folder_->search(uids_after(checkpoint_.last_uid));
    // `n:*` always takes in the newest mail, even one below n.
    uids.erase(uids.begin(), uids.upper_bound(checkpoint_.last_uid));
    return uids;
}

// `date_key` chooses the side of the backlog's first day.
Uids MailboxReader::unseen_mail(std::string_view date_key) {
    std::string criteria = "UNSEEN UNDELETED";
    if (const std::int64_t first_day_ms = checkpoint_.started_at_ms - backlog_days_ * day_ms;
        first_day_ms > 0)
        criteria.append(" ").append(date_key).append(" ").append(imap_date(first_day_ms));
    try {
        if (folder_->keeps(handled_keyword))
            return folder_->search(criteria + " UNKEYWORD " + std::string(handled_keyword));
    } catch (const ImapRefusal&) {
        // Then the bridge alone tells a handled mail, by its id.
    }
    return folder_->search(criteria);
}

// Oldest first. A mail that could not be fetched comes last, as it may end the connection again.
void MailboxReader::handle_all(Uids uids) {
    const std::vector<std::int64_t> retries = checkpoint_.unfetched;
    for (const std::int64_t uid : retries) uids.erase(uid);
    for (const std::int64_t uid : uids)
        if (checkpoint_.unfetched.size() < unfetched_mails_max) handle(uid);
    for (const std::int64_t uid : retries) handle(uid);
}

void MailboxReader::handle(std::int64_t uid) {
    if (source_.stopping()) throw ImapFailure("stopping");
    const bool is_retry = std::erase(checkpoint_.unfetched, uid) > 0;
    checkpoint_.unfetched.push_back(uid);
    // At once, or a mail that someone reads before the next start would be forgotten.
    const auto remember_unfetched = [&] {
        if (!is_retry && !source_.stopping()) checkpoint_.save(source_);
    };
    std::optional<std::string> bytes;
    try {
        // One byte more than the limit tells a mail that is cut from one that just fits.
        bytes = folder_->fetch(uid, intake_.bytes_max + 1);
    } catch (const ImapRefusal&) {
        return remember_unfetched();
    } catch (const ImapFailure&) {
        remember_unfetched();
        throw;
    }
    if (bytes) mark(uid, intake_.take(*bytes));
    checkpoint_.unfetched.pop_back();
    if (uid <= checkpoint_.last_uid && !is_retry && checkpoint_.unfetched.empty()) return;
    checkpoint_.last_uid = std::max(checkpoint_.last_uid, uid);
    checkpoint_.save(source_);
}

void MailboxReader::mark(std::int64_t uid, const MailVerdict& verdict) {
    if (!verdict.is_handled) {
        folder_->add_flags({uid}, {"\\Seen", "\\Flagged"});
        source_.log("email.flagged", {{"uid", uid}, {"reason", verdict.code}});
    } else if (keep_days_ == 0) {
        folder_->add_flags({uid}, {"\\Seen", "\\Deleted", handled_keyword});
        expunge({uid});
    } else {
        folder_->add_flags({uid}, {"\\Seen", handled_keyword});
        warn_of_lost_flags();
    }
}

// Only the keyword tells our mail from anybody else's.
void MailboxReader::remove_expired_mail(const std::string& range) {
    if (!keep_days_ || !folder_->keeps(handled_keyword)) return;
    std::string criteria = range + "SEEN UNFLAGGED KEYWORD " + std::string(handled_keyword);
    if (*keep_days_ > 0) criteria += " BEFORE " + imap_date(wall_clock_ms() - *keep_days_ * day_ms);
    // Otherwise what is marked counts too, as a crash may have come between marking and expunging it.
    if (!can_expunge_) criteria += " UNDELETED";
    try {
        const Uids expired = folder_->search(criteria);
        if (expired.empty()) return;
        folder_->add_flags(expired, {"\\Deleted"});
        expunge(expired);
    } catch (const ImapRefusal& refusal) {
        warn_once("email.expiry-refused", refusal.what());
    }
}

void MailboxReader::expunge(const Uids& uids) {
    if (!folder_->keeps("\\Deleted")) return;
    if (can_expunge_)
        folder_->expunge(uids);
    else
        warn_once("email.expunge-unsupported", "the server lacks UIDPLUS, so mail is only marked as deleted");
}

void MailboxReader::warn_of_lost_flags() {
    if (keep_days_ > 0 && !folder_->keeps(handled_keyword))
        warn_once("email.keyword-unsupported", "the server keeps no keywords, so mail outlives keepDays");
    if (keep_days_ && !folder_->keeps("\\Deleted"))
        warn_once("email.delete-unsupported", "the mailbox allows no deleting, so mail outlives keepDays");
    if (!folder_->keeps("\\Seen") || !folder_->keeps("\\Flagged"))
        warn_once("email.flags-unsupported", "the mailbox will not show what became of a mail");
}

void MailboxReader::warn_once(const std::string& event, const std::string& effect) {
    if (warnings_.insert(event).second) source_.status().log("warning", event, {{"detail", effect}});
}

}  // namespace reality::connectors
