// Stands in for libFuzzer: gives a fuzzer each file of a folder, once.

#include <cstdint>
#include <filesystem>
#include <iostream>
#include <vector>

#include "base/files.hpp"
#include "tests/fuzz/fuzzers.hpp"

int main(int argc, char** argv) try {
    if (argc != 3 || std::filesystem::is_empty(argv[2])) {
        std::cerr << "give a fuzzer's name, and a folder with at least one input in it\n";
        return 2;
    }
    const auto fuzzer = postern::all_fuzzers().at(argv[1]);
    for (const auto& entry : std::filesystem::directory_iterator(argv[2])) {
        std::cerr << entry.path().string() << '\n';
        const auto text = postern::read_file(entry.path(), entry.file_size());
        const std::vector<std::uint8_t> bytes(text.begin(), text.end());  // no terminator to hide a read past the end
        fuzzer(bytes.data(), bytes.size());
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
