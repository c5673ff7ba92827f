#pragma once

#include <gmock/gmock.h>

#include <accel/accel.hpp>

#include "support/machine.hpp"

// Systems made from snapshots, as users make their own mocks.
namespace test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// A snapshot's entry for the recorded GPU of that name, with `changes` applied.
Json recorded(const std::string &name, const Json &changes = Json::object());

Json snapshot_of(const std::vector<Json> &devices, const char *driver = "13.0");
accel::System system_of(const std::vector<Json> &devices, const char *driver = "13.0");

std::vector<std::string> ids(const std::vector<accel::Device> &devices);
accel::Candidate candidate(const std::vector<accel::Candidate> &candidates,
                           const std::string &name);

// "status: message" for the error that the call throws.
template <class Call>
std::string error_of(Call call) {
    try {
        static_cast<void>(call());
    } catch (const accel::Error &error) {
        return std::string(accel::name(error.status())) + ": " + error.what();
    }
    return "no error";
}

inline constexpr const char *a100 = "NVIDIA A100-SXM4-80GB";
inline constexpr const char *gtx1080ti = "NVIDIA GeForce GTX 1080 Ti";
inline constexpr const char *gtx1650 = "NVIDIA GeForce GTX 1650";
inline constexpr const char *h100 = "NVIDIA H100 80GB HBM3";
inline constexpr const char *rtx3090 = "NVIDIA GeForce RTX 3090";
inline constexpr const char *rtx4090 = "NVIDIA GeForce RTX 4090";
inline constexpr const char *t4 = "Tesla T4";
inline constexpr const char *v100 = "Tesla V100-SXM2-32GB";

}  // namespace test

#define SKIP_IF_EMULATED() \
    if (test::emulated()) GTEST_SKIP() << "the emulator cannot follow the library into a helper"
