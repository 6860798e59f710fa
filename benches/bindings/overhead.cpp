// The CPU time of calls on a 2 x 2 image, from C and from C++: the best of 100 runs of 5,000.
#include <cstdio>
#include <ctime>
#include <ndpool.hpp>

template <typename Call> static void report(const char *language, const char *name, Call call) {
    constexpr int calls = 5000;
    double best = 1e300;
    for (int run = 0; run < 100; run++) {
        const std::clock_t start = std::clock();
        for (int i = 0; i < calls; i++) call();
        best = std::min(best, static_cast<double>(std::clock() - start) * 1e9 / CLOCKS_PER_SEC);
    }
    std::printf("%s\t%s\t%f\n", language, name, best / calls);
}

int main() {
    const ndpool::Tensor image(NDPOOL_FLOAT32, {1, 2, 2, 1}), pooled(NDPOOL_FLOAT32, {1, 1, 1, 1});
    const ndpool::Window window({2, 2});
    const ndpool::Expr leaf(image);
    ndpool_tensor *x = image.get(), *out = pooled.get();
    const auto into_new = [](auto call) {
        return [call] {
            ndpool_tensor *result = tensor_new(nullptr, NDPOOL_FLOAT32);
            ndpool::check(call(result));
            tensor_release(result);
        };
    };

    report("C", "one element", [&] { tensor_get4d(nullptr, x, 0, 1, 1, 0); });
    report("C", "flat pooling",
           [&] { float32_maxpool_spatial(x, out, 1, 2, 2, 1, 2, 2, 1, 1, 2, 2, NDPOOL_VALID, 1, 1); });
    report("C", "pooling", [&] { tensor_max_pool(nullptr, out, nullptr, x, window.get()); });
    report("C", "pooling, new result",
           into_new([&](auto *y) { return tensor_max_pool(nullptr, y, nullptr, x, window.get()); }));
    report("C", "exp, new result", into_new([&](auto *y) { return tensor_exp(nullptr, y, x); }));
    report("C", "expression node", [&] { ndpool_expr_release(ndpool_expr_exp(nullptr, leaf.get())); });

    report("C++", "pooling", [&] { max_pool(pooled, image, window); });
    report("C++", "exp, new result", [&] { (void)exp(image); });
    report("C++", "expression node", [&] { (void)exp(leaf); });
}
