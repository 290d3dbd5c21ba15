// RE2 compiles, searches and rewrites. Usage: re2 SEED ROUNDS. Prints a checksum.
#include <iostream>
#include <random>
#include <string>

#include "re2/re2.h"

namespace {

std::string make_line(std::mt19937 &pick) {
    static const char *const verbs[] = {"GET", "POST", "PUT", "DELETE"};
    std::string line = std::to_string(pick() % 256) + ".0." + std::to_string(pick() % 256) + ".1 user";
    line += std::to_string(pick() % 900) + "@example.org \"" + verbs[pick() % 4] + " /api/v" +
            std::to_string(pick() % 3);
    return line + "/item/" + std::to_string(pick() % 5000) + "\" " + (pick() % 9 ? "200" : "503 Timeout");
}

size_t filter_lines(std::mt19937 &pick) {
    const std::string digit = std::to_string(pick() % 10);
    const RE2 route("\"(GET|POST) /api/v(\\d)/item/(\\d*" + digit + ")\""),
        address(R"(^(\d+)\.(\d+)\.(\d+)\.(\d+) )");
    const RE2 mail(R"(\b(\w+)@(\w+)\.(org|com)\b)"),
        trouble("(?i)(5\\d\\d|timeout|refused).*|item/" + digit + "{2,4}");
    size_t checksum = 0;
    for (int i = 0; i < 60; i++) {
        std::string line = make_line(pick), verb;
        int version = 0, item = 0;
        checksum += RE2::PartialMatch(line, route, &verb, &version, &item) ? verb.size() + version + item : 0;
        checksum += RE2::PartialMatch(line, address, &item) ? item : 0;
        checksum +=
            RE2::PartialMatch(line, trouble) + RE2::GlobalReplace(&line, mail, "\\2:\\1") + line.size();
    }
    return checksum;
}

} // namespace

int main(int argc, char **argv) try {
    if (argc != 3)
        return 2;
    std::mt19937 pick(std::stoi(argv[1]));
    size_t checksum = 0;
    for (int batches = 150 * std::stoi(argv[2]); batches > 0; batches--)
        checksum = checksum * 31 + filter_lines(pick);
    std::cout << checksum << '\n';
} catch (...) {
    return 1;
}
