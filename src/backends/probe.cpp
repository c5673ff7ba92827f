#include "backends/probe.hpp"

#include <algorithm>

#include "os/files.hpp"

namespace libaccel {

std::optional<os::Library> load_driver(BackendReport &report, const std::string &name,
                                       std::span<const std::string> folders) {
    os::Loaded loaded = os::load_library(name, folders);
    if (!loaded.library) {
        report.status = loaded.absent ? ProbeStatus::missing : ProbeStatus::unloadable;
        report.detail = std::move(loaded.message);
        return std::nullopt;
    }
    report.library = loaded.library->path();
    report.library_file = os::real_path(*report.library);
    report.files.push_back(*report.library);
    return loaded.library;
}

void keep_loaded_objects(BackendReport &report, const std::vector<std::string> &before) {
    for (std::string &path : os::loaded_objects()) {
        if (std::find(before.begin(), before.end(), path) != before.end()) continue;
        os::pin_library(path);
        if (path != report.library) report.files.push_back(std::move(path));
    }
}

}  // namespace libaccel
