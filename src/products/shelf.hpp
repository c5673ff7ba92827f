#pragma once

#include <deque>
#include <set>

#include "products/archive.hpp"
#include "products/builds.hpp"
#include "products/folders.hpp"
#include "products/member_tree.hpp"
#include "products/product.hpp"

namespace libaccel {

// A path on the disk, or in an archive.
struct Location {
    const MemberTree *tree = nullptr;
    std::string path;

    // With the path's last part replaced.
    [[nodiscard]] Location beside(std::string_view name) const {
        return {tree, path.substr(0, path.rfind('/') + 1).append(name)};
    }
    // A file on the disk that a link leads to.
    [[nodiscard]] Location real() const {
        return {tree,
                tree == nullptr ? os::with_slashes(os::real_path(path).value_or(path)) : path};
    }
    [[nodiscard]] std::vector<std::string> list() const {
        return tree != nullptr ? tree->list(path) : os::list_folder(path);
    }
};

struct Binary : BinaryContents {
    std::string path;  // to show; a member's begins with its archive's
    Location location;
    bool excluded = false;  // and so perhaps not read; also if its form is not read
    bool belongs = true;    // false for a file that was only looked at in the search for a library
};

// The binaries that have been read: those of the product, and then the libraries that they need.
class Shelf {
public:
    // Reads every file of the product.
    explicit Shelf(const Sources &sources);

    // The binary that lies there, which is read if it is new. Null if there is none.
    Binary *find(const Location &location);

    std::deque<Binary> binaries;
    Exclusions exclusions;
    std::set<std::string> passed_over;  // files that may hold code, in a form that is not read
    std::vector<std::string> empty_archives;  // those that were named, and gave no GPU code
    bool is_one_binary = false;               // rather than a folder, an archive or several paths

private:
    struct Nest;

    void read_found(const FoundFile &found);
    void read_archive(const Region &file, const std::string &path, Nest nest);
    Binary *read_member(Archive &archive, std::uint64_t size, const std::string &path,
                        Location location, const Nest &nest);
    void count(const ArchiveMember &member, const Nest &nest);
    Binary *read_file(const Region &file, const std::string &path, Location location);
    Binary *add_excluded(const std::string &path, Location location);
    [[nodiscard]] Binary *find_member(const Location &location) const;
    void report(const std::string &path) const;

    const Sources *sources_;
    Unpack unpack_ = system_unpackers();
    std::map<os::FileStatus::Identity, Binary *> on_disk_;
    std::deque<MemberTree> trees_;
    std::map<const MemberTree *, std::string> wheels_;  // and their projects
    std::uint64_t files_read_ = 0, members_ = 0, name_bytes_ = 0;
};

}  // namespace libaccel
