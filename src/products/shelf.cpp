#include "products/shelf.hpp"

#include <algorithm>

#include "products/file_kinds.hpp"
#include "products/spool.hpp"

namespace libaccel {
namespace {

constexpr unsigned deepest_nesting = 4;
constexpr std::uint64_t gibibyte = 1U << 30U;
constexpr std::uint64_t most_unpacked = 64 * gibibyte;
constexpr std::uint64_t greatest_growth = 200;
constexpr std::size_t longest_member_name = 4096;
constexpr std::uint64_t most_name_bytes = 64U << 20U;

// An error that says which file it is about.
struct PlacedError : Error {
    using Error::Error;
};

template <class Work>
auto naming(const std::string &path, Work work) {  // NOLINT(misc-no-recursion)
    try {
        return work();
    } catch (const PlacedError &) {
        throw;
    } catch (const Error &error) {
        throw PlacedError(error.status(),
                          text("{} cannot be read: {}", quote_path(path), error.what()));
    }
}

std::optional<ArchiveMember> member_after(const std::optional<std::string> &last,
                                          Archive &archive) {
    try {
        return archive.next();
    } catch (const Error &error) {
        if (!last) throw;
        fail(error.status(), "after {}, {}", quote_path(*last), error.what());
    }
}

[[noreturn]] void refuse_past(const std::string &limit) {
    fail(ACCEL_ERROR_MALFORMED, "it is past the limit of {}", limit);
}

}  // namespace

// What the archives inside one file on the disk share.
struct Shelf::Nest {
    std::size_t given;
    std::uint64_t allowed;  // unpacked bytes
    std::uint64_t *unpacked;
    unsigned depth = 1;
};

Shelf::Shelf(const Sources &sources) : exclusions(sources.exclude), sources_(&sources) {
    for (const FoundFile &found : find_files(sources.paths, exclusions)) read_found(found);
}

void Shelf::report(const std::string &path) const {
    if (sources_->progress) sources_->progress(path, files_read_);
}

void Shelf::read_found(const FoundFile &found) {
    Binary *&binary = on_disk_[found.identity];
    if (found.excluded) {
        binary = add_excluded(found.path, {nullptr, found.path});
        return;
    }
    const os::RandomAccessFile opened = os::open_for_random_access(found.path);
    const Region file(opened.read, opened.size);
    const bool alone = found.named && sources_->paths.size() == 1;
    naming(found.path, [&] {
        if (!alone && is_companion(file, found.path)) return;
        if (is_named_like_archive(found.path) || (alone && starts_like_archive(file))) {
            const auto before = std::ssize(binaries);
            std::uint64_t unpacked = 0;
            const std::uint64_t allowed = std::min(
                most_unpacked, gibibyte + greatest_growth * std::min(file.size(), most_unpacked));
            read_archive(file, found.path,
                         {found.named ? found.path.size() + 1 : found.given, allowed, &unpacked});
            const auto may_have_code = [](const Binary &member) {
                return member.excluded || member.build.apis().bits() != 0;
            };
            if (found.named &&
                std::none_of(binaries.begin() + before, binaries.end(), may_have_code))
                empty_archives.push_back(found.path);
        } else if (alone) {
            auto contents = read_if_binary(file, unpack_);
            if (!contents) reject_unknown_kind(file);
            binary = &binaries.emplace_back(
                Binary{std::move(*contents), found.path, {nullptr, found.path}});
            is_one_binary = true;
        } else {
            binary = read_file(file, found.path, {nullptr, found.path});
            if (binary == nullptr && found.named && starts_like_archive(file))
                passed_over.insert(found.path);
        }
    });
}

Binary *Shelf::add_excluded(const std::string &path, Location location) {
    return &binaries.emplace_back(Binary{{}, path, std::move(location), true});
}

Binary *Shelf::read_file(const Region &file, const std::string &path, Location location) {
    report(path);
    files_read_++;
    if (is_for_another_system(file) || is_unopened_package(file, path)) {
        passed_over.insert(path);
        return nullptr;
    }
    std::optional<BinaryContents> contents;
    try {
        contents = read_if_binary(file, unpack_);
    } catch (const UnreadForm &) {
        passed_over.insert(path);
        return add_excluded(path, std::move(location));
    }
    if (!contents) {
        if (!is_named_like_binary(path)) return nullptr;
        if (!may_pass_for_binary(file))
            file.reject(
                0, "it is named like a binary, but does not start like one; the file is corrupt");
        passed_over.insert(path);
    }
    return &binaries.emplace_back(
        Binary{std::move(contents).value_or(BinaryContents()), path, std::move(location)});
}

void Shelf::count(const ArchiveMember &member, const Nest &nest) {
    name_bytes_ += member.name.size() + member.target.size();
    *nest.unpacked += std::min(member.size, most_unpacked + 1) + member.header_size;
    if (++members_ > most_product_files) refuse_past(text("{} members", most_product_files));
    if (std::max(member.name.size(), member.target.size()) > longest_member_name ||
        name_bytes_ > most_name_bytes)
        refuse_past(text("{} bytes for a name, and {} MiB for all names", longest_member_name,
                         most_name_bytes >> 20U));
    if (*nest.unpacked > nest.allowed)
        refuse_past(text("{} unpacked, for an archive of that size; unpack it and check the folder",
                         gibibytes(nest.allowed)));
}

// NOLINTNEXTLINE(misc-no-recursion): the nesting is limited
void Shelf::read_archive(const Region &file, const std::string &path, Nest nest) {
    if (nest.depth++ > deepest_nesting)
        refuse_past(text("{} archives inside each other", deepest_nesting));
    Archive archive(file, nest.allowed);
    MemberTree &tree = trees_.emplace_back();
    if (auto project = project_of_wheel(path)) wheels_[&tree] = std::move(*project);
    std::vector<std::string> excluded_links;
    std::set<const Binary *> in_excluded_folders;
    std::optional<std::string> last;
    while (const std::optional<ArchiveMember> member = member_after(last, archive)) {
        std::string_view name = member->name;
        take_prefix(name, "./");
        last = name;
        const std::string shown = text("{}/{}", path, name);
        // NOLINTNEXTLINE(misc-no-recursion)
        naming(shown, [&] {
            count(*member, nest);
            const bool excluded = exclusions.cover(shown, nest.given);
            // A link leaves its file out, unless it is only its folder that is left out.
            const bool by_name = excluded && !exclusions.cover_folder_of(shown, nest.given);
            if (member->kind == ArchiveMember::Kind::file && excluded) {
                Binary *unread = add_excluded(shown, {&tree, *last});
                tree.add_file(name, unread);
                if (!by_name) in_excluded_folders.insert(unread);
            } else if (member->kind == ArchiveMember::Kind::file) {
                tree.add_file(name,
                              read_member(archive, member->size, shown, {&tree, *last}, nest));
            } else if (member->kind == ArchiveMember::Kind::other) {
                tree.add_file(name, nullptr);
            } else {
                // A hard link's target starts at the top.
                const bool hard = member->kind == ArchiveMember::Kind::hard_link;
                tree.add_link(name, (hard ? "/" : "") + member->target);
                if (by_name) excluded_links.emplace_back(name);
                if (hard && !excluded && in_excluded_folders.contains(tree.find(name)))
                    fail(ACCEL_ERROR_MALFORMED,
                         "its bytes are stored as {}, which is excluded; exclude both or neither",
                         quote_path(member->target));
            }
            archive.skip_rest();
        });
    }
    for (const std::string &link : excluded_links) {
        if (Binary *binary = tree.find(link)) binary->excluded = true;
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
Binary *Shelf::read_member(Archive &archive, std::uint64_t size, const std::string &path,
                           Location location, const Nest &nest) {
    Spool spool(archive, size, [&] { report(path); });
    Binary *binary = nullptr;
    const bool judged = !is_companion(spool.region(), path);
    if (judged && is_named_like_archive(path)) {
        read_archive(spool.region(), path, nest);
    } else if (judged) {
        binary = read_file(spool.region(), path, std::move(location));
    }
    // Damage may be why it does not look like a binary.
    if (archive.is_zip()) spool.verify();
    return binary;
}

// The wheels of different projects are installed into one folder.
Binary *Shelf::find_member(const Location &location) const {
    Binary *binary = location.tree->find(location.path);
    const auto own = wheels_.find(location.tree);
    if (own == wheels_.end()) return binary;
    const auto path = location.tree->resolve(location.path);
    for (auto other = wheels_.begin(); binary == nullptr && path && other != wheels_.end();
         ++other) {
        if (other->second != own->second) binary = other->first->find(*path);
    }
    return binary;
}

Binary *Shelf::find(const Location &location) {
    if (location.tree != nullptr) return find_member(location);
    // The loader goes on past what it may not read.
    if (!os::can_read(location.path)) return nullptr;
    const os::FileStatus status = os::file_status(location.path);
    if (status.kind != os::FileStatus::Kind::file) return nullptr;
    const auto [place, is_new] = on_disk_.emplace(status.identity, nullptr);
    if (!is_new) return place->second;
    const std::string path = location.real().path;
    if (exclusions.cover_file(location.path) || exclusions.cover_file(path))
        return place->second = add_excluded(path, location);
    const os::RandomAccessFile opened = os::open_for_random_access(path);
    const Region file(opened.read, opened.size);
    if (is_for_another_system(file)) return nullptr;
    Binary *binary = naming(path, [&] { return read_file(file, path, location); });
    if (binary != nullptr) binary->belongs = false;
    return place->second = binary;
}

}  // namespace libaccel
