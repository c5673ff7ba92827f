#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace libaccel::os {

class Descriptor {
public:
    explicit Descriptor(int fd = -1) : fd_(fd) {}
    Descriptor(Descriptor &&other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
    Descriptor &operator=(Descriptor &&other) noexcept {
        std::swap(fd_, other.fd_);
        return *this;
    }
    Descriptor(const Descriptor &) = delete;
    Descriptor &operator=(const Descriptor &) = delete;
    ~Descriptor();

    [[nodiscard]] int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }

private:
    int fd_;
};

std::string describe_errno(int number);

// Reads to the end, or until there are more than `limit` bytes. Nothing on an error.
std::optional<std::string> read_all(int fd, std::size_t limit);
bool write_all(int fd, std::string_view bytes);

// A system file, with the space around it trimmed. Nothing if it cannot be read.
std::optional<std::string> read_system_file(const std::string &path);
std::optional<std::uint64_t> read_system_number(const std::string &path);

// A file that the caller named: it may be a pipe, and failing to read it is an error.
std::string read_user_file(const std::string &path, std::size_t limit);

// A regular file that is read piece by piece. It is not mapped, since the host would get SIGBUS
// if it shrank.
class RandomAccessFile {
public:
    explicit RandomAccessFile(std::string path);
    [[nodiscard]] std::uint64_t size() const { return size_; }
    void read(std::uint64_t offset, std::span<char> into) const;

private:
    std::string path_;
    Descriptor fd_;
    std::uint64_t size_ = 0;
};

// The names in a folder, sorted; none if it cannot be read. `keep` may choose among them.
std::vector<std::string> list_folder(const std::string &path,
                                     bool (*keep)(std::string_view name) = nullptr);

bool exists(const std::string &path);
bool is_executable(const std::string &path);
bool can_read_and_write(const std::string &path);
std::optional<std::string> real_path(const std::string &path);
std::optional<std::string> link_target_name(const std::string &path);

// Text that changes when the file is replaced, rewritten or given other permissions.
std::string file_stamp(const std::string &path);

}  // namespace libaccel::os
