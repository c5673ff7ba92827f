#include "formats/json_writer.hpp"

#include <nlohmann/json.hpp>

#include "formats/snapshot_fields.hpp"

namespace libaccel {
namespace {

using Json = nlohmann::ordered_json;

// An object being filled in. Unknown is written as null, or left out where only we will read it.
class Object {
public:
    explicit Object(bool sparse = false) : sparse_(sparse) {}

    template <class T>
    void operator()(const char *key, const T &member) {
        put(key, value(member));
    }
    Json take() { return std::move(json_); }

    [[nodiscard]] std::string dump() const {
        return json_.dump(sparse_ ? -1 : 2, ' ', true, Json::error_handler_t::replace);
    }

private:
    void put(const char *key, Json member) {
        if (!sparse_ || !member.is_null()) json_[key] = std::move(member);
    }

    template <class T>
    [[nodiscard]] Json value(const T &member) const {
        if constexpr (std::is_enum_v<T>) {
            return name_of(member);
        } else if constexpr (snapshot::Record<T>) {
            Object record(sparse_);
            snapshot::fields(record, member);
            return record.take();
        } else {
            return member;
        }
    }
    template <class T>
    [[nodiscard]] Json value(const std::optional<T> &member) const {
        return member ? value(*member) : Json();
    }
    template <class T>
    [[nodiscard]] Json value(const std::vector<T> &members) const {
        Json list = Json::array();
        for (const T &member : members) list.push_back(value(member));
        return list;
    }
    template <class Tag>
    static Json value(MajorMinor<Tag> version) {
        return version.major == 0 ? Json() : Json(to_string(version));
    }
    static Json value(const char *string) { return string != nullptr ? Json(string) : Json(); }
    static Json value(const Device *device) {
        return device != nullptr ? Json(device->id) : Json();
    }
    static Json value(Level level) {
        return level == Level::unknown ? Json() : Json(name_of(level));
    }
    static Json value(const Image &image) { return to_string(image.target); }
    static Json value(const Features &features) {
        Json names = Json::array();
        for (const Feature feature : all_of_enum<Feature>()) {
            if (features.has(feature)) names.push_back(name_of(feature));
        }
        return names;
    }
    [[nodiscard]] Json value(const DtypeLevels &levels) const {
        Object object(sparse_);
        for (const Dtype dtype : all_of_enum<Dtype>()) object(name_of(dtype), levels[dtype]);
        return object.take();
    }
    [[nodiscard]] Json value(const Properties &properties) const {
        Object limits(sparse_);
        for (const Property property : all_of_enum<Property>()) {
            if (!snapshot::is_top_level(property)) limits(name_of(property), properties[property]);
        }
        return limits.take();
    }

    Json json_ = Json::object();
    bool sparse_;
};

template <class Range, class Describe>
Json list_of(const Range &items, Describe describe) {
    Json list = Json::array();
    for (const auto &item : items) {
        Object object;
        describe(object, item);
        list.push_back(object.take());
    }
    return list;
}

void add_address(Object &field, const DeviceReport &device) {
    field("backend", device.backend);
    field("index", device.index);
    field("type", device.type);
}

void add_device(Object &field, const Device &device) {
    field("id", device.id);
    add_address(field, device);
    field("usable", device.usable);
    field("same_as", device.same_as);
    snapshot::device_fields(field, static_cast<const DeviceReport &>(device));
    field("arch", device.capability ? std::optional(arch_name(*device.capability)) : std::nullopt);
    field("generation", device.generation);
    field("tensor_cores", device.tensor_cores);
    field("peak_fp32_flops", device.peak_fp32_flops);
    field("peak_bandwidth", device.peak_bandwidth);
    Object caveats(true);
    for (const Dtype dtype : all_of_enum<Dtype>()) caveats(name_of(dtype), device.caveats[dtype]);
    field("caveats", caveats.take());
}

Json list_candidates(const std::vector<Candidate> &candidates, const char *subject) {
    return list_of(candidates, [&](Object &field, const Candidate &candidate) {
        field(subject, candidate.name);
        field("code", candidate.code);
        field("message", candidate.message);
    });
}

}  // namespace

std::string write_reports(std::span<const BackendReport> backends) {
    Json backend_list = Json::array();
    Json device_list = Json::array();
    for (const BackendReport &backend : backends) {
        Object entry(true);
        entry("name", backend.backend);
        snapshot::backend_fields(entry, backend);
        entry("files", backend.files);
        backend_list.push_back(entry.take());
        for (const DeviceReport &device : backend.devices) {
            Object field(true);
            add_address(field, device);
            snapshot::device_fields(field, device);
            device_list.push_back(field.take());
        }
    }
    Object top(true);
    top("format", snapshot::format);
    top("backends", backend_list);
    top("devices", device_list);
    return top.dump();
}

std::string to_json(const System &system) {
    const Report &report = system.report;
    Object top;
    top("format", snapshot::format);
    top("backends", list_of(report.backends, [&](Object &field, const BackendReport &backend) {
            field("name", backend.backend);
            field("available", system.available.has(backend.backend));
            snapshot::backend_fields(field, backend);
        }));
    top("devices", list_of(system.devices, add_device));
    top("findings", list_of(system.findings, [](Object &field, const Finding &finding) {
            field("code", finding.code);
            field("severity", finding.severity);
            field("device", finding.device);
            field("message", finding.message);
            field("remedy", finding.remedy);
        }));
    // An ordered object searches its keys on each insertion, and these are known to differ.
    top("environment", Json::object_t(report.environment.begin(), report.environment.end()));
    top("diagnosis", report.diagnosis);
    if (report.triton) top("triton", report.triton);
    if (report.failure) top("failure", report.failure);
    return top.dump();
}

std::string to_json(const Device &device) {
    Object top;
    add_device(top, device);
    return top.dump();
}

std::string to_json(const Selection &selection) {
    Object top;
    top("device", selection.devices.empty() ? nullptr : selection.devices.front());
    top("devices", selection.devices);
    top("candidates", list_candidates(selection.candidates, "device"));
    return top.dump();
}

std::string to_json(const Check &check) {
    std::vector<std::string> targets;
    PtxVersion ptx;
    for (const TargetUse &use : check.targets) {
        targets.push_back(use.name);
        ptx = std::max(ptx, use.image.ptx);
    }
    Object top;
    top("passed", check.passed);
    top("targets", targets);
    top("toolkit", check.build.toolkit);
    top("ptx_version", ptx);
    top("module_count", check.module_count);
    top("results", list_of(check.results, [](Object &field, const CheckResult &result) {
            field("device",
                  result.device != nullptr ? result.device->id : to_string(*result.capability));
            field("compute_capability", result.capability);
            field("verdict", result.verdict);
            field("passed", result.passed);
            field("via", result.via);
            field("loadable_modules", result.loadable_modules);
            field("code", result.code);
            field("message", result.message);
        }));
    top("modules", list_of(check.build.modules, [](Object &field, const ModuleGroup &group) {
            PtxVersion newest;
            for (const Image &image : group.images) newest = std::max(newest, image.ptx);
            field("count", group.count);
            field("targets", group.images);
            field("ptx_version", newest);
            field("has_code", group.has_code);
        }));
    return top.dump();
}

std::string to_json(const Pick &pick) {
    Object top;
    top("build", pick.build);
    top("devices", pick.devices);
    top("candidates", list_candidates(pick.candidates, "build"));
    return top.dump();
}

}  // namespace libaccel
