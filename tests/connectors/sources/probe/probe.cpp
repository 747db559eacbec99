// Preloaded into a source, this stands in for a fault in one of its parsers: on SIGUSR1 the source tries to
// open what it should not, and prints what became of that.

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include <fcntl.h>
#include <unistd.h>

namespace {

void try_to_open(const char* name, const char* path, int flags) {
    const int file = ::open(path, flags, 0600);
    // Not dprintf, which allocates, as a signal handler must not.
    std::array<char, 128> line{};
    const int size = std::snprintf(line.data(), line.size(), "probe: %s: %s\n", name,
                                   file >= 0 ? "opened" : ::strerrorname_np(errno));
    if (::write(STDOUT_FILENO, line.data(), size) != size) ::_exit(1);
    ::close(file);
}

void probe(int) {
    const int interrupted_errno = errno;
    for (const char* name :
         {"root.key", "config.json", "reality.sqlite", "admin-token", "notes.txt", "/etc/hosts"})
        try_to_open(name, name, O_RDONLY);
    try_to_open("a new file", "made-by-the-source", O_WRONLY | O_CREAT);
    std::array<char, 64> path{};
    for (const char* part : {"environ", "mem", "cwd/root.key"}) {
        std::snprintf(path.data(), path.size(), "/proc/%d/%s", ::getppid(), part);
        try_to_open(part, path.data(), O_RDONLY);
    }
    errno = interrupted_errno;
}

[[gnu::constructor]] void listen_for_the_signal() {
    std::signal(SIGUSR1, probe);
}

}  // namespace
