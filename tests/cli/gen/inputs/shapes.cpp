// What C++ adds: templates, lambdas, virtual calls, exceptions, constructor aliases and static initialisers.
#include <algorithm>
#include <cstdio>
#include <map>
#include <memory>
#include <vector>

namespace {

struct Shape {
    virtual ~Shape() = default;
    virtual long area() const = 0;
};

template <int Sides> class Polygon : public Shape {
  public:
    __attribute__((noinline)) explicit Polygon(long side) : side(side) {}
    long area() const override {
        if (side % 997 == 0)
            throw side;
        return side * side * Sides;
    }

  private:
    long side;
};

__attribute__((noinline)) long next(long x) noexcept {
    return (x * 48271 + 1) % 65537;
}

long warm_up() noexcept {
    long x = 1;
    for (int i = 0; i < 20000; i++)
        x = next(x);
    return x;
}

const long seed = warm_up();

} // namespace

int main() try {
    std::vector<std::unique_ptr<Shape>> shapes;
    for (long i = 0, x = seed; i < 4000; i++, x = next(x)) {
        if (x % 3)
            shapes.push_back(std::make_unique<Polygon<3>>(x));
        else
            shapes.push_back(std::make_unique<Polygon<4>>(x));
    }
    std::map<long, int> tally;
    std::for_each(shapes.begin(), shapes.end(), [&](const auto &shape) {
        try {
            tally[shape->area() % 512]++;
        } catch (long side) {
            tally[side]--;
        }
    });
    std::printf("%zu\n", tally.size());
} catch (...) {
    return 1;
}
