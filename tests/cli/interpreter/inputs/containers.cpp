// Endless work with the standard containers, virtual calls and streams.
#include <algorithm>
#include <map>
#include <memory>
#include <random>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

namespace {
struct Value {
    virtual ~Value() = default;
    virtual void print(std::ostream &out) const = 0;
};

template <class T> struct Boxed : Value {
    explicit Boxed(T held) : held(std::move(held)) {}
    void print(std::ostream &out) const override {
        out << held;
    }

  private:
    T held;
};
} // namespace

int main() {
    std::mt19937 random; // NOLINT(bugprone-random-generator-seed): repeatable
    for (;;) {
        std::map<std::string, std::shared_ptr<Value>> values;
        for (int i = 0; i < 30; i++) {
            const std::string key = std::to_string(random() % 500);
            if (random() % 2)
                values[key] = std::make_shared<Boxed<double>>(std::normal_distribution<>()(random));
            else
                values[key] = std::make_shared<Boxed<std::string>>(key + " is no number");
        }
        std::unordered_map<std::string, int> counts;
        std::vector<std::string> lines;
        for (const auto &entry : values) {
            std::ostringstream out;
            entry.second->print(out);
            if (counts[out.str().substr(0, 2)]++ == 0)
                lines.push_back(out.str());
        }
        std::sort(lines.begin(), lines.end());
    }
}
