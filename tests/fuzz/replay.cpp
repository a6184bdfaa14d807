// Stands in for libFuzzer: gives a fuzzer each file of a folder, once.

#include <cstdint>
#include <filesystem>
#include <iostream>
#include <vector>

#include "base/files.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

int main(int argc, char** argv) try {
    if (argc != 2 || std::filesystem::is_empty(argv[1])) {
        std::cerr << "give one folder, with at least one input in it\n";
        return 2;
    }
    for (const auto& entry : std::filesystem::directory_iterator(argv[1])) {
        std::cerr << entry.path().string() << '\n';
        const auto text = postern::read_file(entry.path(), entry.file_size());
        const std::vector<std::uint8_t> bytes(text.begin(), text.end());  // no terminator to hide a read past the end
        LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
