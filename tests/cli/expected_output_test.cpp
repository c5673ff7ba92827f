#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "support/mock.hpp"

namespace test::cli_expected_output {
namespace {

namespace fs = std::filesystem;

// What each of the commands prints for the machine, as text and as JSON.
std::string transcript(const std::string &snapshot) {
    const Machine machine("");
    std::istringstream commands(read_file(source("tests/data/expected/commands")));
    std::string all;
    for (std::string command; std::getline(commands, command);) {
        for (const std::string &line : {command, command + " --json"}) {
            std::istringstream stream(line);
            std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
            for (std::string &word : words) {
                if (word.starts_with("tests/")) word = source(word);
            }
            words.insert(words.end(), {"--from", snapshot});
            const Outcome outcome = machine.accel(words);
            all += "$ accel " + line + '\n' + outcome.out;
            if (!outcome.err.empty()) all += "[stderr]\n" + outcome.err;
            all += "[exit " + std::to_string(outcome.status) + "]\n\n";
        }
    }
    // The checkout may be anywhere.
    const std::string checkout = source("");
    for (std::size_t at = all.find(checkout); at != std::string::npos; at = all.find(checkout, at))
        all.erase(at, checkout.size());
    return all;
}

TEST(ExpectedOutput, OfEachRecordedMachineIsUnchanged) {
    std::vector<fs::path> snapshots{source("docs/examples/workstation.json")};
    for (const auto &entry : fs::directory_iterator(source("tests/data/snapshots")))
        snapshots.push_back(entry.path());
    for (const fs::path &snapshot : snapshots) {
        const std::string file = source("tests/data/expected/" + snapshot.stem().string() + ".txt");
        const std::string printed = transcript(snapshot.generic_string());
        if (std::getenv("REWRITE_EXPECTED") != nullptr) std::ofstream(file) << printed;
        EXPECT_EQ(read_file(file), printed) << "if this is meant, run ./dev expected";
    }
}

}  // namespace
}  // namespace test::cli_expected_output
