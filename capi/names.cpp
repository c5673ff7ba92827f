#include "boundary.hpp"
#include "config.hpp"
#include "model/quantity.hpp"

using namespace libaccel;
using namespace libaccel::capi;

namespace {

const Names *find_enumeration(accel_enum enumeration) {
    const auto index = static_cast<std::size_t>(enumeration);
    return index > 0 && index < std::size(public_enumerations) ? &public_enumerations[index]
                                                               : nullptr;
}

}  // namespace

const char *accel_version(void) { return ACCEL_PROJECT_VERSION; }

bool accel_version_at_least(uint32_t version) { return version <= ACCEL_VERSION; }

const char *accel_enum_name(accel_enum enumeration, int32_t value) {
    const Names *names = find_enumeration(enumeration);
    return names != nullptr ? names->at(value) : nullptr;
}

accel_status accel_enum_parse(accel_enum enumeration, const char *name, int32_t *value,
                              accel_error **error) {
    return produce(value, error, [&] {
        const Names *names = find_enumeration(enumeration);
        if (names == nullptr) refuse("{} is not an accel_enum", enumeration);
        required(name, "name");
        return enumeration == ACCEL_ENUM_DTYPE ? static_cast<int32_t>(parse_dtype(name))
                                               : names->parse(name);
    });
}

accel_status accel_parse_compute_capability(const char *text, uint32_t *capability,
                                            accel_error **error) {
    return produce(capability, error,
                   [&] { return to_number(parse_capability(&required(text, "text"))); });
}

accel_status accel_parse_cuda_version(const char *text, uint32_t *version, accel_error **error) {
    return produce(version, error,
                   [&] { return to_number(parse_cuda_version(&required(text, "text"))); });
}

accel_status accel_parse_size(const char *text, uint64_t *bytes, accel_error **error) {
    return produce(bytes, error, [&] { return parse_size(&required(text, "text")); });
}

const char *accel_feature_name(size_t index) {
    return index < feature_names.size() ? feature_names[index].data() : nullptr;
}
