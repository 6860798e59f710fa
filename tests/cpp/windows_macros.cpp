// ndpool.hpp must compile among the macros that windows.h defines under ordinary words.

// The standard library of this system is not written for those macros, so it comes first.
#include <algorithm>
#include <cmath>
#include <complex>
#include <iterator>
#include <memory>
#include <optional>
#include <ostream>
#include <stdexcept>
#include <string>
#include <vector>

#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define near
#define far
#define small char
#define interface struct
#define IN
#define OUT
#define OPTIONAL
#define ERROR 0

#include <ndpool.hpp>

float use_the_templates(float *pixels, float **table) {
    ndpool::fill_pointer_array(table, 1, 1, pixels, 1, 1, pixels, 0, 1, 0, 1);
    const auto image = ndpool::Tensor::borrow(pixels, {2, 1});
    image.narrow(0, 0, 1) = ndpool::Tensor::of(std::vector<float>{1}, {1});
    image.set({1, 0}, *image.data<float>());
    return ndpool::max_pool(image, ndpool::Window({2})).at<float>({0, 0});
}
