#include "formats/snapshot_reader.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "formats/snapshot_fields.hpp"
#include "model/error.hpp"

namespace libaccel {
namespace {

using Json = nlohmann::json;

constexpr int max_depth = 32;

[[noreturn]] void too_many_devices() {
    fail(ACCEL_ERROR_MALFORMED, "it has more than {} devices", max_devices);
}

// Refuses what is past a limit before the parser spends memory on it.
void check_limits(std::string_view json) {
    if (json.size() > max_snapshot_bytes) fail(ACCEL_ERROR_MALFORMED, "it is larger than 16 MiB");
    int depth = 0;
    std::size_t devices = 0;
    std::string_view top_key;
    for (std::size_t i = 0; i < json.size(); i++) {
        const char c = json[i];
        if (c == '"') {
            const std::size_t start = ++i;
            while (i < json.size() && json[i] != '"') i += json[i] == '\\' ? 2U : 1U;
            if (depth == 1) top_key = json.substr(start, i - start);
        } else if (c == '[' || c == '{') {
            if (++depth > max_depth) {
                fail(ACCEL_ERROR_MALFORMED, "it nests more than {} levels deep, at byte {}",
                     max_depth, i);
            }
        } else if (c == ']' || c == '}') {
            depth--;
        } else if (c == ',' && depth == 2 && top_key == "devices" && ++devices > max_devices) {
            too_many_devices();
        } else if (c == '\0') {
            // The parser would take it for the end, and ignore the rest.
            fail(ACCEL_ERROR_MALFORMED, "byte {} is NUL; a snapshot is UTF-8 text, not UTF-16", i);
        }
    }
}

// A value, and the way to it for error messages.
class Node {
public:
    explicit Node(const Json &value, const Node *parent = nullptr, std::string_view key = {},
                  std::size_t index = 0)
        : value_(value), parent_(parent), key_(key), index_(index) {}

    [[nodiscard]] const Json &json() const { return value_; }

    [[noreturn]] void reject(std::string_view problem) const {
        fail(ACCEL_ERROR_MALFORMED, "{}: {}", parent_ != nullptr ? place() : "the top level",
             problem);
    }
    void expect(bool holds, const char *kind) const {
        if (!holds) reject(text("expected {}, not this {}", kind, value_.type_name()));
    }

    // Nothing if the key is absent or null.
    [[nodiscard]] std::optional<Node> member(const char *key) const {
        expect(value_.is_object(), "an object");
        const auto found = value_.find(key);
        if (found == value_.end() || found->is_null()) return std::nullopt;
        return Node(*found, this, key);
    }

    void each_element(auto visit) const {
        expect(value_.is_array(), "an array");
        for (std::size_t i = 0; i < value_.size(); i++) visit(Node(value_[i], this, {}, i));
    }

    [[nodiscard]] const std::string &string() const {
        expect(value_.is_string(), "a string");
        return value_.get_ref<const std::string &>();
    }

    // Reads a word, or a version typed as a number, with one of the model's parsers.
    [[nodiscard]] auto parse(auto parser) const {
        const std::string word = value_.is_number() ? text("{}", value_.get<double>()) : string();
        const bool lost_zero = value_.is_number_float() && !contains(word, ".");
        try {
            return parser(lost_zero ? word + ".0" : word);
        } catch (const Error &error) {
            reject(error.what());
        }
    }

    // Reads the member into `target` if it is there.
    template <class T>
    void operator()(const char *key, T &target) const {
        if (const auto found = member(key)) found->read(target);
    }

    void read(std::string &out) const { out = string(); }
    void read(bool &out) const {
        expect(value_.is_boolean(), "true or false");
        out = value_.get<bool>();
    }
    void read(std::uint64_t &out) const {
        if (value_.is_number_unsigned()) {
            out = value_.get<std::uint64_t>();
            return;
        }
        // People write 24e9.
        const double real = value_.is_number_float() ? value_.get<double>() : -1;
        expect(real >= 0 && real < 0x1p63 && std::floor(real) == real, "a whole number from 0 up");
        out = static_cast<std::uint64_t>(real);
    }
    void read(std::uint32_t &out) const {
        std::uint64_t wide = 0;
        read(wide);
        expect(wide <= UINT32_MAX, "a number that fits in 32 bits");
        out = static_cast<std::uint32_t>(wide);
    }
    void read(std::int64_t &out) const {
        expect(value_.is_number_integer(), "a whole number");
        out = value_.get<std::int64_t>();
    }
    void read(ComputeCapability &out) const { out = parse(parse_capability); }
    void read(CudaVersion &out) const { out = parse(parse_cuda_version); }
    void read(DtypeLevels &out) const {
        for (const Dtype dtype : all_of_enum<Dtype>()) (*this)(name_of(dtype), out[dtype]);
    }
    void read(Properties &out) const {
        for (const Property property : all_of_enum<Property>()) {
            if (!snapshot::is_top_level(property)) (*this)(name_of(property), out[property]);
        }
    }
    // A later release may know more features.
    void read(Features &out) const {
        each_element([&](const Node &name) {
            if (const auto feature = find_name<Feature>(name.string())) out.set(*feature);
        });
    }
    void read(decltype(Report::environment) &out) const {
        expect(value_.is_object(), "an object");
        for (auto entry = value_.begin(); entry != value_.end(); ++entry) {
            if (!entry->is_null()) Node(*entry, this, entry.key()).read(out[entry.key()]);
        }
    }
    template <class E>
    requires std::is_enum_v<E>
    void read(E &out) const { out = parse(parse_name<E>); }
    template <class T>
    void read(std::optional<T> &out) const {
        read(out.emplace());
    }
    template <class T>
    void read(std::vector<T> &out) const {
        each_element([&](const Node &element) { element.read(out.emplace_back()); });
    }
    void read(snapshot::Record auto &out) const { snapshot::fields(*this, out); }

private:
    [[nodiscard]] std::string place() const {
        std::string path;
        for (const Node *node = this; node->parent_ != nullptr; node = node->parent_) {
            path.insert(0,
                        node->key_.empty() ? text("[{}]", node->index_) : text(".{}", node->key_));
        }
        return path.substr(1);
    }

    const Json &value_;
    const Node *parent_;
    std::string_view key_;
    std::size_t index_;
};

using Slots = EnumMap<Backend, std::optional<BackendReport>>;

void read_backend(const Node &node, Slots &slots) {
    std::optional<Backend> name;
    node("name", name);
    if (!name) node.reject("a backend needs a \"name\"");
    if (slots[*name]) node.reject(text("{} is listed twice", name_of(*name)));
    BackendReport &backend = slots[*name].emplace();
    backend.backend = *name;
    snapshot::backend_fields(node, backend);
    node("files", backend.files);
    if (node.member("status")) return;

    bool available = true;
    node("available", available);
    if (backend.init_result.value_or(0) != 0) {
        backend.status = ProbeStatus::failed;
    } else if (!available && !backend.driver_version) {
        backend.status = ProbeStatus::missing;
    }
}

struct Address {
    std::optional<Backend> backend;
    std::optional<std::uint32_t> index;
};

// From "id", or from "backend" and "index". Where both stand they must agree.
Address read_address(const Node &node) {
    Address address;
    node("backend", address.backend);
    node("index", address.index);
    if (const auto id = node.member("id")) {
        const auto parts = split(id->string(), ":");
        const auto backend = parts.size() == 2 ? find_name<Backend>(parts[0]) : std::nullopt;
        const auto index = backend ? parse_number(trim(parts[1])) : std::nullopt;
        if (!index || *index > UINT32_MAX)
            id->reject(quote(id->string()) + " is not an id like cuda:0");
        const auto narrow = static_cast<std::uint32_t>(*index);
        if (address.backend.value_or(*backend) != backend ||
            address.index.value_or(narrow) != narrow) {
            id->reject(R"(it disagrees with "backend" or "index")");
        }
        address = {backend, narrow};
    }
    if (!address.backend) node.reject(R"(a device needs an "id" or a "backend")");
    return address;
}

void read_device(const Node &node, Slots &slots) {
    const Address address = read_address(node);
    auto &slot = slots[*address.backend];
    if (!slot) slot.emplace().backend = *address.backend;

    DeviceReport device;
    device.backend = *address.backend;
    device.index = address.index.value_or(static_cast<std::uint32_t>(slot->devices.size()));
    const bool host = device.backend == Backend::cpu;
    device.type = host ? DeviceType::cpu : DeviceType::gpu;
    node("type", device.type);
    if (host && (device.index != 0 || device.type != DeviceType::cpu)) {
        node.reject("the cpu backend has one device: cpu:0, of type cpu");
    }
    snapshot::device_fields(node, device);
    if (device.backend != Backend::cuda) {
        device.capability.reset();
    } else if (!device.vendor) {
        device.vendor = "nvidia";
    }

    bool usable = true;
    node("usable", usable);
    if (!usable && !device.error && device.compute_mode != ComputeMode::prohibited) {
        device.error = "the snapshot says so";
    }
    slot->devices.push_back(std::move(device));
}

void order_devices(std::vector<DeviceReport> &devices) {
    std::map<std::uint32_t, DeviceReport *> by_index;
    for (DeviceReport &device : devices) {
        if (!by_index.emplace(device.index, &device).second) {
            fail(ACCEL_ERROR_MALFORMED, "devices: {} is listed twice",
                 device_id(device.backend, device.index));
        }
    }
    std::vector<DeviceReport> ordered;
    ordered.reserve(devices.size());
    for (const auto &[index, device] : by_index) ordered.push_back(std::move(*device));
    devices = std::move(ordered);
}

Json parse_json(std::string_view json) {
    try {
        return Json::parse(json.begin(), json.end());
    } catch (const Json::exception &error) {
        // The message starts with the exception's id, and ends with as much text as was read.
        const std::string_view message = error.what();
        fail(ACCEL_ERROR_MALFORMED, "{}", message.substr(message.find("] ") + 2, 300));
    }
}

}  // namespace

Report read_snapshot(std::string_view json) {
    check_limits(json);
    const Json document = parse_json(json);
    const Node top(document);
    std::optional<std::uint64_t> format;
    top("format", format);
    if (!format) top.reject("a snapshot needs \"format\": 1");
    if (format != snapshot::format) {
        top.member("format")->reject(
            text("this libaccel reads format {}, not {}", snapshot::format, *format));
    }

    Slots slots;
    if (const auto backends = top.member("backends")) {
        backends->each_element([&](const Node &node) { read_backend(node, slots); });
    }
    if (const auto devices = top.member("devices")) {
        devices->each_element([&](const Node &node) { read_device(node, slots); });
    }

    Report report;
    std::size_t count = 0;
    for (auto &slot : slots.slots) {
        if (!slot) continue;
        // The host is not counted, or a snapshot at the limit would not open once it is added.
        count += slot->backend == Backend::cpu ? 0 : slot->devices.size();
        order_devices(slot->devices);
        report.backends.push_back(std::move(*slot));
    }
    if (count > max_devices) too_many_devices();
    top("environment", report.environment);
    top("diagnosis", report.diagnosis);
    top("triton", report.triton);
    top("failure", report.failure);
    return report;
}

}  // namespace libaccel
