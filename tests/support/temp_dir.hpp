#pragma once

#include <string>
#include <string_view>

namespace reality::test {

/// A fresh folder, removed with all that it holds.
class TempDir {
public:
    TempDir();
    TempDir(const TempDir&) = delete;
    TempDir& operator=(const TempDir&) = delete;
    ~TempDir();

    const std::string& path() const { return path_; }
    std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

    /// Returns the file's path.
    std::string write(std::string_view name, std::string_view bytes) const;
    std::string read(std::string_view name) const;
    bool exists(std::string_view name) const;
    /// Permission bits, such as 0600.
    int mode(std::string_view name) const;

private:
    std::string path_;
};

}  // namespace reality::test
