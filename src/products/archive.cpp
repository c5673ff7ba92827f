#include "products/archive.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "os/user_files.hpp"
#include "products/gunzip.hpp"
#include "products/optional_libraries.hpp"

namespace libaccel {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view zip_magic = "PK\3\4";
constexpr std::string_view zip_end_magic = "PK\5\6";
constexpr std::uint64_t zip_end_size = 22;
constexpr std::uint64_t zip_end_reach = zip_end_size + 0xffff;  // a comment may follow it

// From archive.h and archive_entry.h.
enum ArchiveStatus : int { archive_eof = 1, archive_ok = 0, archive_warn = -20 };
// The type has 16 bits on Windows, and 32 elsewhere.
constexpr unsigned file_type_mask = 0170000;
constexpr unsigned regular_file_type = 0100000;

struct Compression {
    std::string_view magic;
    const char *filter;
};
constexpr Compression compressions[] = {
    {"\x1f\x8b", "gzip"},         {"BZh", "bzip2"},
    {"\xfd\x37zXZ\0"sv, "xz"},    {"\x28\xb5\x2f\xfd", "zstd"},
    {"\x50\x2a\x4d\x18", "zstd"}, {"\x04\x22\x4d\x18", "lz4"},
    {"\x02\x21\x4c\x18", "lz4"},  {"LZIP", "lzip"},
    {"\x5d\0\0"sv, "lzma"},       {"\x1f\x9d", "compress"},
    {"\x89LZO", "lzop"},
};

const Compression *compression_of(const Region &file) {
    const std::string start = file.bytes(0, 8);
    for (const Compression &compression : compressions) {
        if (start.starts_with(compression.magic)) return &compression;
    }
    return nullptr;
}

// Whether a zip file ends with its own directory (APPNOTE.TXT, 4.3.16). One that is cut short may
// end with that of a zip file inside it, which libarchive would then read in its place.
bool ends_with_zip_directory(const Region &file) {
    constexpr std::uint64_t zip64_records = 56 + 20;
    const std::uint64_t from = file.size() - std::min(file.size(), zip_end_reach);
    const std::size_t found = file.bytes(from, file.size()).rfind(zip_end_magic);
    if (found == std::string::npos || from + found + zip_end_size > file.size()) return false;
    const std::uint64_t at = from + found;
    const auto [size, offset] = file.read<std::array<std::uint32_t, 2>>(at + 12, "the directory");
    const std::uint64_t end = std::uint64_t{offset} + size;
    return offset == UINT32_MAX || size == UINT32_MAX || end == at || end + zip64_records == at;
}

bool has_tar_magic(const Region &file) {
    const std::string magic = file.bytes(257, 8);
    return magic.starts_with("ustar\0"sv) || magic == "ustar  \0"sv;
}

os::Library load_archive_library() {
    const os::Loaded loaded = load_optional(archive_library);
    if (loaded.library) return *loaded.library;
    fail(ACCEL_ERROR_IO,
         "it takes libarchive to read it, and {} {}; {}, or unpack the file and check the folder",
         usual_name(archive_library),
         loaded.absent ? "is not installed" : "does not load: " + loaded.message,
         how_to_add_library.here());
}

}  // namespace

bool starts_like_archive(const Region &file) {
    const std::string start = file.bytes(0, zip_magic.size());
    return start == zip_magic || start == zip_end_magic || compression_of(file) != nullptr ||
           has_tar_magic(file);
}

bool is_named_like_archive(std::string_view path) {
    const std::string name = lower(path.substr(path.rfind('/') + 1));
    const auto words = split(name, ".");
    const auto is_one_of = [&](std::size_t from_end, std::string_view suffixes) {
        return words.size() > from_end && is_listed(words[words.size() - from_end], suffixes);
    };
    return is_one_of(1, "zip whl conda jar nupkg vsix egg tar tgz tbz tbz2 txz tzst") ||
           (is_one_of(2, "tar") && is_suffix_of_compression(words.back()));
}

bool is_suffix_of_compression(std::string_view suffix) {
    return is_listed(suffix, "gz bz2 xz zst zstd lz4 lz lzma lzo z");
}

struct Archive::State {
    explicit State(const Region &source) : file(source) {}

    template <class Result, class... Args>
    Result call(const char *name, Args... arguments) const {
        auto *function = library.find<Result(Args...)>(name);
        if (function == nullptr)
            fail(ACCEL_ERROR_IO, "{} lacks {}; install a newer one", library.path(), name);
        return function(arguments...);
    }

    // On Windows the plain functions spell a name in the code page, which lacks most letters.
    std::optional<std::string> name_in(void *entry, std::string_view which) const {
        const std::string function = text("archive_entry_{}{}", which, ByOs{"", "_w"}.here());
        const auto *name = call<const void *>(function.c_str(), entry);
        return name != nullptr ? std::optional(os::from_native_text(name)) : std::nullopt;
    }

    void require(bool succeeded) const {
        if (failure) std::rethrow_exception(failure);
        if (succeeded) return;
        const char *message = call<const char *>("archive_error_string", handle.get());
        fail(ACCEL_ERROR_MALFORMED, "the archive is truncated or corrupt{}",
             message != nullptr ? text(" (libarchive says {})", quote(trim(message))) : "");
    }
    [[nodiscard]] std::uint64_t consumed() const {
        return static_cast<std::uint64_t>(
            call<std::int64_t>("archive_filter_bytes", handle.get(), 0));
    }
    [[nodiscard]] std::uint64_t left() const { return file.size() - position; }

    // libarchive calls these three, so no exception may leave them.
    static std::ptrdiff_t give(void * /*archive*/, State *self, const void **bytes) noexcept {
        try {
            // Nothing else sees the zeros between two members.
            if (self->allowed && self->consumed() > *self->allowed)
                fail(ACCEL_ERROR_MALFORMED, "it is past the limit of {} unpacked",
                     gibibytes(*self->allowed));
            if (self->gunzip) {
                const std::string_view unpacked = self->gunzip->next();
                *bytes = unpacked.data();
                return std::ssize(unpacked);
            }
            self->block = self->file.bytes(self->position, self->block_size);
        } catch (...) {
            self->failure = std::current_exception();
            return -1;
        }
        self->position += self->block.size();
        *bytes = self->block.data();
        return std::ssize(self->block);
    }
    static std::int64_t skip(void * /*archive*/, State *self, std::int64_t wanted) noexcept {
        const std::uint64_t skipped = std::min(static_cast<std::uint64_t>(wanted), self->left());
        self->position += skipped;
        return static_cast<std::int64_t>(skipped);
    }
    static std::int64_t seek(void * /*archive*/, State *self, std::int64_t offset,
                             int whence) noexcept {
        const std::uint64_t base = whence == SEEK_SET   ? 0
                                   : whence == SEEK_CUR ? self->position
                                                        : self->file.size();
        self->position = std::min(base + static_cast<std::uint64_t>(offset), self->file.size());
        return static_cast<std::int64_t>(self->position);
    }

    Region file;
    std::uint64_t position = 0;
    std::string block;
    std::optional<Gunzip> gunzip;  // which then stands between the file and libarchive
    std::uint64_t block_size = 64U << 10U;
    std::optional<std::uint64_t> allowed;  // once it is open
    std::exception_ptr failure;
    bool is_zip = false, lacks_directory = false;
    os::Library library = load_archive_library();
    // It leaves out a name that the thread's locale cannot spell.
    std::shared_ptr<void> locale = os::use_utf8();
    std::shared_ptr<void> handle;
};

Archive::Archive(const Region &file, std::uint64_t allowed)
    : state_(std::make_unique<State>(file)) {
    State &s = *state_;
    void *handle = s.call<void *>("archive_read_new");
    if (handle == nullptr) throw std::bad_alloc();
    s.handle = {handle, s.library.find<int(void *)>("archive_read_free")};

    // With a warning, libarchive would start a program to do the work.
    const Compression *compression = compression_of(file);
    if (compression != nullptr && compression->filter == "gzip"sv) {
        s.gunzip.emplace(file);
    } else if (compression != nullptr &&
               s.call<int>(text("archive_read_support_filter_{}", compression->filter).c_str(),
                           handle) != archive_ok) {
        fail(ACCEL_ERROR_IO,
             "this libarchive was built without {}; unpack the file and check the folder",
             compression->filter);
    }
    // A few bytes can stand for gigabytes, and the limit is tested once for each block.
    if (compression != nullptr) s.block_size = 4096;
    const bool plain = compression == nullptr && !has_tar_magic(file);
    const bool starts_as_zip = plain && file.bytes(0, 2) == "PK";
    // A script or a program may stand before a zip file.
    s.is_zip = starts_as_zip || (plain && file.holds_near_end(zip_end_magic, zip_end_reach));
    // Such a file is still read from its start, to find the member in which it ends.
    s.lacks_directory = starts_as_zip && !ends_with_zip_directory(file);
    s.call<int>(!s.is_zip           ? "archive_read_support_format_tar"
                : s.lacks_directory ? "archive_read_support_format_zip_streamable"
                                    : "archive_read_support_format_zip_seekable",
                handle);
    // It then reads on to the end, where the compression's checksum is, and past a header that is
    // damaged into zeros.
    // A tar file does not say how its names are spelt, and on Windows it would take a code page.
    constexpr ByOs tar_options{"tar:read_concatenated_archives",
                               "tar:read_concatenated_archives,tar:hdrcharset=UTF-8"};
    if (!s.is_zip) s.call<int>("archive_read_set_options", handle, tar_options.here());
    if (!s.gunzip) s.call<int>("archive_read_set_seek_callback", handle, &State::seek);
    void *const none = nullptr;
    s.require(s.call<int>("archive_read_open2", handle, &s, none, &State::give,
                          s.gunzip ? nullptr : &State::skip, none) == archive_ok);
    s.allowed = allowed;
}

Archive::~Archive() = default;

std::optional<ArchiveMember> Archive::next() {
    const State &s = *state_;
    const std::uint64_t before = s.consumed();
    void *entry = nullptr;
    const int status = s.call<int>("archive_read_next_header", s.handle.get(), &entry);
    s.require(status == archive_ok || status == archive_warn || status == archive_eof);
    if (status == archive_eof) {
        // A tar file ends with blocks of zeros, which libarchive does not insist on.
        if (s.is_zip ? s.lacks_directory : s.consumed() == before)
            fail(ACCEL_ERROR_MALFORMED, "the archive is truncated, since it lacks its end");
        return std::nullopt;
    }

    ArchiveMember member;
    member.name = s.name_in(entry, "pathname").value_or("(a name that cannot be read)");
    if (!s.is_zip) member.header_size = s.consumed() - before;
    if (s.lacks_directory) return member;
    member.size = static_cast<std::uint64_t>(s.call<std::int64_t>("archive_entry_size", entry));
    if (const auto target = s.name_in(entry, "symlink")) {
        member.kind = ArchiveMember::Kind::link;
        member.target = *target;
    } else if (const auto first = s.name_in(entry, "hardlink")) {
        member.kind = ArchiveMember::Kind::hard_link;
        member.target = *first;
    } else if ((s.call<unsigned>("archive_entry_filetype", entry) & file_type_mask) ==
               regular_file_type) {
        member.kind = ArchiveMember::Kind::file;
    }
    return member;
}

void Archive::read(std::span<char> into) {
    const State &s = *state_;
    while (!into.empty()) {
        const auto got =
            s.call<std::ptrdiff_t>("archive_read_data", s.handle.get(), into.data(), into.size());
        s.require(got > 0 || (got == 0 && !s.is_zip));
        // libarchive leaves out a sparse member's last hole.
        if (got == 0) return std::fill(into.begin(), into.end(), '\0');
        into = into.subspan(static_cast<std::size_t>(got));
    }
}

void Archive::confirm_end() {
    const State &s = *state_;
    char more = 0;
    s.require(s.call<std::ptrdiff_t>("archive_read_data", s.handle.get(), &more, std::size_t{1}) ==
              0);
}

bool Archive::is_zip() const { return state_->is_zip; }

void Archive::skip_rest() {
    const State &s = *state_;
    s.require(s.call<int>("archive_read_data_skip", s.handle.get()) == archive_ok);
}

}  // namespace libaccel
