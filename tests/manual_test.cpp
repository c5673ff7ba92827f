#include <regex>
#include <sstream>

#include "formats/snapshot_fields.hpp"
#include "model/results.hpp"
#include "support/mock.hpp"

namespace test::manual_pages {
namespace {

using namespace libaccel;

void expect_lists(const std::string &page, std::span<const std::string_view> names) {
    const std::string text = read_file(source(page));
    for (const std::string_view name : names) {
        EXPECT_TRUE(name.empty() || text.find('`' + std::string(name) + '`') != std::string::npos)
            << page << " lacks " << name;
    }
}

TEST(Manual, TheTroubleshootingPageListsEveryCode) {
    expect_lists("docs/troubleshooting.md", finding_codes);
    expect_lists("docs/troubleshooting.md", reason_codes);
    expect_lists("docs/troubleshooting.md", triton_codes);
}

TEST(Manual, ListsEveryFeatureAndReportedKey) {
    expect_lists("docs/devices.md", feature_names);
    std::vector<std::string_view> keys(property_names.begin(), property_names.end());
    auto note = [&](const char *key, const auto &) { keys.emplace_back(key); };
    const DeviceReport device;
    const BackendReport backend;
    const Diagnosis diagnosis;
    snapshot::device_fields(note, device);
    snapshot::backend_fields(note, backend);
    snapshot::fields(note, diagnosis);
    expect_lists("docs/snapshots.md", keys);
}

TEST(Manual, TheManualPageHasEveryOption) {
    const std::string page =
        std::regex_replace(read_file(source("docs/accel.1")), std::regex(R"(\\-)"), "-");
    const std::regex option("--[a-z-]+");
    for (const char *command : {"list", "show", "select", "dtype", "arch", "check", "pick", "run",
                                "topology", "doctor"}) {
        const std::string help = Machine("").accel({command, "--help"}).out;
        for (std::sregex_iterator it(help.begin(), help.end(), option), end; it != end; ++it) {
            EXPECT_NE(page.find(it->str()), std::string::npos) << it->str();
        }
    }
}

// Each "$ accel ..." in a console block must print what stands under it, on the example machine.
TEST(Manual, ShowsWhatTheCommandsPrint) {
    SKIP_IF_EMULATED();
    int commands = 0;
    for (const char *page :
         {"README.md", "docs/selection.md", "docs/shipping-cuda.md", "docs/shipping-hip.md",
          "docs/products.md", "docs/launching.md", "docs/topology.md"}) {
        std::istringstream text(read_file(source(page)));
        std::string command;
        std::string shown;
        for (std::string line; std::getline(text, line);) {
            if (!line.starts_with("$ ") && !line.starts_with("```")) {
                shown += line + '\n';
                continue;
            }
            if (!command.empty()) {
                const std::string script =
                    "cd \"$0\"; PATH=" + built("..") + ":$PATH; exec 2>&1; " + command;
                EXPECT_EQ(
                    run({"sh", "-c", script, source("")}, {{"M", "docs/examples/workstation.json"}})
                        .out,
                    shown)
                    << command;
                commands++;
            }
            command = line.starts_with("$ accel") ? line.substr(2) : "";
            shown.clear();
        }
    }
    EXPECT_GE(commands, 6);
}

}  // namespace
}  // namespace test::manual_pages
