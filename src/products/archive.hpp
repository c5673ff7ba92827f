#pragma once

#include <memory>

#include "formats/region.hpp"

// Zip and tar files, read by the system's libarchive.
namespace libaccel {

bool starts_like_archive(const Region &file);
// Documents and models are zip files too, and manual pages are compressed.
bool is_named_like_archive(std::string_view path);
// Whether a name ends in this, such as "gz", when one file is compressed.
bool is_suffix_of_compression(std::string_view suffix);

struct ArchiveMember {
    enum class Kind { file, link, hard_link, other };

    Kind kind = Kind::other;
    std::string name;
    std::string target;  // of a link
    // What the archive says that it unpacks to, and what it took to reach it.
    std::uint64_t size = 0, header_size = 0;
};

// Every failure is an Error that names neither the archive nor the member.
class Archive {
public:
    // `allowed` is how many bytes it may unpack to, with what lies between the members.
    Archive(const Region &file, std::uint64_t allowed);
    Archive(const Archive &) = delete;
    Archive &operator=(const Archive &) = delete;
    ~Archive();

    // Nothing after the last, once the archive is known to be whole.
    std::optional<ArchiveMember> next();
    // The next bytes of the member.
    void read(std::span<char> into);
    // After all of a member has been read, this tests its length and its checksum.
    void confirm_end();
    void skip_rest();
    // Whether each member has a checksum.
    [[nodiscard]] bool is_zip() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace libaccel
