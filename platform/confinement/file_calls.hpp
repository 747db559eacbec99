#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "reality/platform/descriptor.hpp"

// Catching the system calls by which another process opens, makes, moves and removes files:
// seccomp_unotify(2).
namespace reality::process {

/// A name in a folder that is held open, so that it stays the one that was judged.
struct FilePlace {
    Descriptor folder;
    /// With no symbolic link before its last part.
    std::filesystem::path path;
};

/// A call that waits for its answer: one of `leave_to_kernel` and `carry_out`.
class FileCall {
public:
    /// Holds up those calls of this thread and of all that it starts. Closed when the kernel will not.
    static Descriptor intercept();
    /// Waits for the next. Nothing once all who could call have ended.
    static std::optional<FileCall> receive(const std::shared_ptr<Descriptor>& listener);

    /// None when the call is not understood.
    const std::vector<FilePlace>& places() const { return places_; }
    /// It opens its place. Any other call changes the folders of its places.
    bool opens() const { return action_ == Action::open; }

    void leave_to_kernel() const;
    /// With our own rights, and the caller gets the result.
    void carry_out() &&;

private:
    enum class Action { open, make_folder, make_node, make_symlink, link, move, remove };
    struct Form;

    static std::span<const Form> forms();
    bool read(int pid, const Form& form, const std::uint64_t* arguments);
    int perform() const;
    void answer(int result) const;

    std::shared_ptr<Descriptor> listener_;
    std::uint64_t id_ = 0;
    Action action_ = Action::open;
    std::vector<FilePlace> places_;
    std::string symlink_target_;
    int flags_ = 0;
    unsigned mode_ = 0;
};

}  // namespace reality::process
