#pragma once

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <new>

// Replaces operator new for the whole process, so include it in one file of a program of its own.
// For one thread at a time.
namespace test {

struct Heap {
    long allocations = 0;
    long bytes = 0;
    long peak_bytes = 0;
    long failing_from = -1;  // this allocation throws; negative for none
    bool keep_failing = false;
};
inline thread_local Heap heap;

}  // namespace test

// NOLINTBEGIN(misc-definitions-in-headers): a replacement may not be inline
__attribute__((noinline)) void *operator new(std::size_t size) {
    test::Heap &heap = test::heap;
    const long number = heap.allocations++;
    const bool fails = heap.failing_from >= 0 && (heap.keep_failing ? number >= heap.failing_from
                                                                    : number == heap.failing_from);
    void *block = fails ? nullptr : std::malloc(size);
    if (block == nullptr) throw std::bad_alloc();
    heap.bytes += static_cast<long>(malloc_usable_size(block));
    heap.peak_bytes = std::max(heap.peak_bytes, heap.bytes);
    return block;
}

__attribute__((noinline)) void operator delete(void *block) noexcept {
    test::heap.bytes -= static_cast<long>(malloc_usable_size(block));
    std::free(block);
}

void operator delete(void *block, std::size_t /*size*/) noexcept { operator delete(block); }
// NOLINTEND(misc-definitions-in-headers)
