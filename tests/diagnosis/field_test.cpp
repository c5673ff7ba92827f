#include <filesystem>
#include <set>

#include "diagnosis/diagnosed.hpp"

// Machines put together from public reports; see tests/data/README.md.
namespace test::diagnosis_field {
namespace {

Json read_case(const std::string &name) {
    return Json::parse(read_file(source("tests/data/field/" + name + ".json")));
}

TEST(FieldReports, GetTheirRealCauseNineTimesInTen) {
    int reports = 0;
    int named = 0;
    std::set<std::string> settings;
    for (const auto &entry : std::filesystem::directory_iterator(source("tests/data/field"))) {
        const Json machine = Json::parse(read_file(entry.path().string()));
        const Json &report = machine.at("field_report");
        const libaccel::Finding found = diagnosed(machine);
        SCOPED_TRACE(entry.path().filename().string() + ": " + found.message);
        reports++;
        settings.insert(report.at("setting"));
        // Where no rule can see the cause, the answer is a true symptom or a marked guess.
        if (!report.contains("not_named")) named++;
        EXPECT_EQ(found.rule, report.at("rule").get<std::string>());
        for (const std::string words : report.value("says", Json::array()))
            EXPECT_THAT(found.message + ' ' + found.remedy, HasSubstr(words));
    }
    EXPECT_GE(reports, 25);
    EXPECT_GE(named * 10, reports * 9);
    EXPECT_EQ(settings.size(), 6U);
}

TEST(FieldReports, WithOnlyTheEvidenceOfTheFirstReleaseStillGiveTheRightExitStatus) {
    const std::map<std::string, int> statuses{
        {"jetson-nvmap", 1}, {"upgrade-804", 1},      {"container-revoked", 1}, {"pascal-595", 1},
        {"mig-empty", 1},    {"slurm-nodevfiles", 0}, {"uuid-masks-cause", 1}};
    for (const auto &[name, status] : statuses) {
        EXPECT_EQ(Machine("")
                      .accel({"doctor", "--from", source("tests/data/field/" + name + ".json")})
                      .status,
                  status)
            << name;
    }
    EXPECT_THAT(diagnosed(read_case("upgrade-804")).remedy, Not(HasSubstr("compat")));
    EXPECT_THAT(diagnosed(read_case("slurm-nodevfiles")).remedy, Not(HasSubstr("Unset")));
}

}  // namespace
}  // namespace test::diagnosis_field
