// What the tests of the C++ header share.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <ndpool.hpp>
#include <numeric>

using namespace ndpool;
using Floats = std::vector<float>;

#define CHECK(...) require((__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define REFUSED(status, text, ...) require(refuses([&] { (void)(__VA_ARGS__); }, status, text), #__VA_ARGS__, __LINE__)

inline void require(bool holds, const char *what, int line) {
    if (holds) return;
    std::fprintf(stderr, "line %d: %s\n", line, what);
    std::_Exit(1);
}

template <typename Call> bool refuses(Call call, ndpool_status status, const std::string &text) {
    try {
        call();
    } catch (const Error &error) {
        if (error.status() == status && std::string(error.what()).find(text) != std::string::npos) return true;
        std::fprintf(stderr, "status %d: %s\n", error.status(), error.what());
    }
    return false;
}

template <typename T = float> std::vector<T> values(const Tensor &tensor) {
    const Tensor packed = tensor.contiguous();
    return {packed.data<T>(), packed.data<T>() + packed.n_element()};
}

// 0, 1, 2 and so on.
inline Tensor counting(const Sizes &sizes) {
    Tensor tensor(NDPOOL_FLOAT32, sizes);
    std::iota(tensor.data<float>(), tensor.data<float>() + tensor.n_element(), 0.0f);
    return tensor;
}
