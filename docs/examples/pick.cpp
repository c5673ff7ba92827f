#include <accel/accel.hpp>
#include <iostream>

int main() {
    const auto system = accel::System::process_wide();
    accel::Requirements needs;
    needs.architectures = "7.5;8.6;9.0+PTX";
    needs.min_memory = 12ULL << 30;
    const accel::Selection selection = system.selection(needs);
    if (selection.devices.empty()) return 1;

    const accel::Device best = selection.devices.front();
    std::cout << best.id() << " in " << accel::name(best.choose_dtype(accel::Dtype::bf16)) << '\n';
    for (const accel::Candidate &c : selection.candidates)
        std::cout << "  " << c.name << ' ' << c.code << ": " << c.message << '\n';
}
