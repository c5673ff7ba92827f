#include "products/gunzip.hpp"

#include "products/optional_libraries.hpp"

namespace libaccel {

// From zlib.h.
struct ZlibStream {
    const char *next_in;
    unsigned avail_in;
    unsigned long total_in;
    char *next_out;
    unsigned avail_out;
    unsigned long total_out;
    const char *msg;
    void *state, *zalloc, *zfree, *opaque;
    int data_type;
    unsigned long adler, reserved;
};

namespace {

enum ZlibStatus : int { zlib_ok = 0, zlib_stream_end = 1, zlib_out_of_memory = -4 };
constexpr int gzip_window_bits = 16 + 15;

constexpr unsigned gzip_block = 64U << 10U;

template <class Function>
Function *zlib_function(const char *name) {
    const auto library = load_optional(zlib_library).library;
    Function *function = library ? library->find<Function>(name) : nullptr;
    if (function == nullptr)
        fail(ACCEL_ERROR_IO,
             "it takes zlib to read it, and {} cannot be loaded; {}, or unpack the file and check "
             "the folder",
             usual_name(zlib_library), how_to_add_library.here());
    return function;
}

}  // namespace

struct Gunzip::State {
    Region file;
    int (*inflate)(ZlibStream *, int) = zlib_function<int(ZlibStream *, int)>("inflate");
    int (*reset)(ZlibStream *) = zlib_function<int(ZlibStream *)>("inflateReset");
    int (*end)(ZlibStream *) = zlib_function<int(ZlibStream *)>("inflateEnd");
    ZlibStream stream{};
    std::uint64_t position = 0;  // of what `input` is followed by
    std::string input{}, output = std::string(gzip_block, '\0');
    bool ended = false;

    void step() {
        if (stream.avail_in == 0) {
            input = file.bytes(position, gzip_block);
            position += input.size();
            stream.next_in = input.data();
            stream.avail_in = static_cast<unsigned>(input.size());
        }
        const int status = inflate(&stream, 0);
        if (status == zlib_ok) return;
        if (status == zlib_out_of_memory) throw std::bad_alloc();
        if (status != zlib_stream_end) {
            fail(ACCEL_ERROR_MALFORMED, "the archive is {}",
                 stream.msg != nullptr ? text("corrupt (zlib says {})", quote(stream.msg))
                                       : "truncated, since it lacks its end");
        }
        // Files that are joined are one file. As gzip does, this ignores any other tail.
        const std::string_view buffered(stream.next_in, stream.avail_in);
        ended = !(buffered.size() >= 2 ? buffered : file.bytes(position - buffered.size(), 2))
                     .starts_with("\x1f\x8b");
        reset(&stream);
    }
};

Gunzip::Gunzip(const Region &file) : state_(new State{file}) {
    auto *start = zlib_function<int(ZlibStream *, int, const char *, int)>("inflateInit2_");
    if (start(&state_->stream, gzip_window_bits, "1", sizeof(ZlibStream)) != zlib_ok)
        throw std::bad_alloc();
}

Gunzip::~Gunzip() { state_->end(&state_->stream); }

std::string_view Gunzip::next() {
    State &s = *state_;
    s.stream.next_out = s.output.data();
    s.stream.avail_out = gzip_block;
    while (!s.ended && s.stream.avail_out == gzip_block) s.step();
    return {s.output.data(), gzip_block - s.stream.avail_out};
}

}  // namespace libaccel
