#include "reality/platform/confinement/file_calls.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <thread>

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "reality/codec/error.hpp"

namespace reality::process {

/// A system call, and what its arguments are.
struct FileCall::Form {
    int number;
    Action action;
    /// `d` the folder in which the next path starts, `p` a path, `t` a link's target, `f` flags, `m` a mode.
    std::string_view arguments;
    int implied_flags = 0;
};

namespace {

#if defined(__x86_64__)
constexpr std::uint32_t native_architecture = AUDIT_ARCH_X86_64;
#elif defined(__aarch64__)
constexpr std::uint32_t native_architecture = AUDIT_ARCH_AARCH64;
#elif defined(__arm__)
constexpr std::uint32_t native_architecture = AUDIT_ARCH_ARM;
#else
constexpr std::uint32_t native_architecture = 0;
#endif

constexpr int symlinks_followed_max = 8;

std::string string_in(const Descriptor& memory, std::uint64_t address) {
    std::array<char, PATH_MAX + 1> bytes{};
    return ::pread64(memory.number(), bytes.data(), PATH_MAX, static_cast<off64_t>(address)) > 0
               ? bytes.data()
               : "";
}

std::string symlink_target(int folder, const std::string& name) {
    std::array<char, PATH_MAX + 1> bytes{};
    return ::readlinkat(folder, name.c_str(), bytes.data(), PATH_MAX) > 0 ? bytes.data() : "";
}

std::string path_of_descriptor(const Descriptor& descriptor) {
    return "/proc/self/fd/" + std::to_string(descriptor.number());
}

// `process` is the caller's folder in /proc, and `start` where a relative path begins.
std::optional<FilePlace> find_place(const std::string& process, const std::string& start, std::string text) {
    while (text.size() > 1 && text.ends_with('/')) text.pop_back();
    const std::filesystem::path path(text);
    if (path.filename().empty() || path.filename() == "..") return std::nullopt;
    const Descriptor base(
        ::open((path.is_absolute() ? process + "/root" : start).c_str(), O_PATH | O_CLOEXEC));
    const std::string folder = "./" + path.parent_path().native();
    const open_how how{.flags = O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_NO_MAGICLINKS};
    FilePlace place{Descriptor(
        static_cast<int>(::syscall(SYS_openat2, base.number(), folder.c_str(), &how, sizeof how)))};
    place.path =
        std::filesystem::path(symlink_target(AT_FDCWD, path_of_descriptor(place.folder))) / path.filename();
    // What stands in /proc depends on who asks, and much of it is ours alone.
    struct statfs file_system {};
    if (!place.path.is_absolute() || ::fstatfs(place.folder.number(), &file_system) != 0 ||
        file_system.f_type == PROC_SUPER_MAGIC)
        return std::nullopt;
    return place;
}

unsigned umask_of(const std::string& process) {
    const std::string status =
        string_in(Descriptor(::open((process + "/status").c_str(), O_RDONLY | O_CLOEXEC)), 0);
    const std::size_t at = status.find("\nUmask:");
    return at == std::string::npos ? 077
                                   : static_cast<unsigned>(std::stoul(status.substr(at + 7, 8), nullptr, 8));
}

}  // namespace

// It has no destructor, since a thread may still serve calls while the program exits.
std::span<const FileCall::Form> FileCall::forms() {
    static constexpr auto all = std::to_array<Form>({
        {SYS_openat, Action::open, "dpfm"},
        {SYS_mkdirat, Action::make_folder, "dpm"},
        {SYS_mknodat, Action::make_node, "dpm"},
        {SYS_symlinkat, Action::make_symlink, "tdp"},
        {SYS_linkat, Action::link, "dpdpf"},
        {SYS_renameat2, Action::move, "dpdpf"},
        {SYS_unlinkat, Action::remove, "dpf"},
#ifdef SYS_renameat
        {SYS_renameat, Action::move, "dpdp"},
#endif
#ifdef SYS_open
        {SYS_open, Action::open, "pfm"},
        {SYS_creat, Action::open, "pm", O_CREAT | O_WRONLY | O_TRUNC},
        {SYS_mkdir, Action::make_folder, "pm"},
        {SYS_mknod, Action::make_node, "pm"},
        {SYS_symlink, Action::make_symlink, "tp"},
        {SYS_link, Action::link, "pp"},
        {SYS_rename, Action::move, "pp"},
        {SYS_unlink, Action::remove, "p"},
        {SYS_rmdir, Action::remove, "p", AT_REMOVEDIR},
#endif
    });
    return all;
}

Descriptor FileCall::intercept() {
    const auto count = static_cast<std::uint8_t>(forms().size());
    std::vector<sock_filter> filter{
        {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, arch)},
        {BPF_JMP | BPF_JEQ | BPF_K, 0, static_cast<std::uint8_t>(count + 1), native_architecture},
        {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)}};
    std::uint8_t to_notify = count;
    for (const Form& form : forms())
        filter.push_back(
            {BPF_JMP | BPF_JEQ | BPF_K, to_notify--, 0, static_cast<std::uint32_t>(form.number)});
    filter.push_back({BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW});
    filter.push_back({BPF_RET | BPF_K, 0, 0, SECCOMP_RET_USER_NOTIF});

    const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
    // A call that a signal interrupted would be made again, after we have carried it out.
    const auto flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    return Descriptor(static_cast<int>(::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program)));
}

std::optional<FileCall> FileCall::receive(const std::shared_ptr<Descriptor>& listener) {
    seccomp_notif caught{};
    for (bool has_one = false; !has_one;) {
        pollfd watched{.fd = listener->number(), .events = POLLIN};
        if (::poll(&watched, 1, -1) < 0) continue;
        if ((watched.revents & POLLIN) == 0) return std::nullopt;
        has_one = ::ioctl(listener->number(), SECCOMP_IOCTL_NOTIF_RECV, &caught) == 0;
    }
    FileCall call;
    call.listener_ = listener;
    call.id_ = caught.id;
    std::array<std::uint64_t, 6> arguments{};
    std::ranges::copy(caught.data.args, arguments.begin());
    const Form& form = *std::ranges::find(forms(), caught.data.nr, &Form::number);
    // If the caller has ended meanwhile, what was read may be another process's.
    if (!call.read(static_cast<int>(caught.pid), form, arguments.data()) ||
        ::ioctl(listener->number(), SECCOMP_IOCTL_NOTIF_ID_VALID, &caught.id) != 0)
        call.places_.clear();
    return call;
}

bool FileCall::read(int pid, const Form& form, const std::uint64_t* arguments) try {
    const std::string process = "/proc/" + std::to_string(pid);
    const Descriptor memory = Descriptor::open(process + "/mem", O_RDONLY);
    struct stat owner {};
    // One that has changed its user must not get our rights back.
    if (::fstat(memory.number(), &owner) != 0 || owner.st_uid != ::geteuid()) return false;

    action_ = form.action;
    flags_ = form.implied_flags;
    std::string start = process + "/cwd";
    for (const char kind : form.arguments) {
        const std::uint64_t argument = *arguments++;
        const auto number = static_cast<int>(argument);
        if (kind == 'd') start = process + (number == AT_FDCWD ? "/cwd" : "/fd/" + std::to_string(number));
        if (kind == 't') symlink_target_ = string_in(memory, argument);
        if (kind == 'f') flags_ = number;
        if (kind == 'm' && (!opens() || (flags_ & (O_CREAT | O_TMPFILE)) != 0))
            mode_ = number & ~umask_of(process);
        if (kind != 'p') continue;
        auto place = find_place(process, start, string_in(memory, argument));
        if (!place) return false;
        places_.push_back(std::move(*place));
    }
    if (!opens()) return action_ != Action::link || flags_ == 0;

    for (int followed = 0; followed < symlinks_followed_max && (flags_ & (O_NOFOLLOW | O_EXCL)) == 0;
         ++followed) {
        FilePlace& link = places_.front();
        const std::string target = symlink_target(link.folder.number(), link.path.filename());
        if (target.empty()) break;
        auto place = find_place(process, path_of_descriptor(link.folder), target);
        if (!place) return false;
        link = std::move(*place);
    }
    return (flags_ & O_PATH) == 0;
} catch (const Error&) {
    return false;
}

void FileCall::leave_to_kernel() const {
    seccomp_notif_resp response{.id = id_, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ::ioctl(listener_->number(), SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void FileCall::carry_out() && {
    std::error_code unknown;
    // Opening a pipe waits for its other end, which the same program may be about to open.
    if (opens() && is_other(symlink_status(places_.front().path, unknown)))
        std::thread([call = std::move(*this)] { call.answer(call.perform()); }).detach();
    else
        answer(perform());
}

int FileCall::perform() const {
    const int folder = places_.front().folder.number();
    const int to_folder = places_.back().folder.number();
    const std::string name = places_.front().path.filename();
    const std::string to_name = places_.back().path.filename();
    const int result = [&] {
        switch (action_) {
            case Action::open:
                return ::openat(folder, name.c_str(), flags_ | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC, mode_);
            case Action::make_folder: return ::mkdirat(folder, name.c_str(), mode_);
            case Action::make_node: return ::mknodat(folder, name.c_str(), mode_, 0);
            case Action::make_symlink: return ::symlinkat(symlink_target_.c_str(), folder, name.c_str());
            case Action::link: return ::linkat(folder, name.c_str(), to_folder, to_name.c_str(), 0);
            case Action::move: return ::renameat2(folder, name.c_str(), to_folder, to_name.c_str(), flags_);
            default: return ::unlinkat(folder, name.c_str(), flags_);
        }
    }();
    return result < 0 ? -errno : result;
}

void FileCall::answer(int result) const {
    if (opens() && result >= 0) {
        const Descriptor opened(result);
        seccomp_notif_addfd handed{.id = id_,
                                   .flags = SECCOMP_ADDFD_FLAG_SEND,
                                   .srcfd = static_cast<std::uint32_t>(result),
                                   .newfd_flags = static_cast<std::uint32_t>(flags_ & O_CLOEXEC)};
        if (::ioctl(listener_->number(), SECCOMP_IOCTL_NOTIF_ADDFD, &handed) >= 0) return;
        result = -errno;
    }
    seccomp_notif_resp response{.id = id_, .error = result};
    ::ioctl(listener_->number(), SECCOMP_IOCTL_NOTIF_SEND, &response);
}

}  // namespace reality::process
