// Operators, conversions, indexing, printing and files in the C++ header.
#include <filesystem>
#include <map>
#include <sstream>

#include "check.hpp"

template <typename Wanted, typename Got> static constexpr bool is(const Got &) { return std::is_same_v<Wanted, Got>; }

static void conversions() {
    Tensor a = counting({3}), b;
    CHECK(b.n_dimension() == 0);
    const Tensor c = a + 1, before = a;
    a = a * 2;
    CHECK(values(c) == Floats{1, 2, 3} && values(a) == Floats{0, 2, 4} && values(before) == Floats{0, 1, 2});
    neg(b, c);
    CHECK(values(b) == Floats{-1, -2, -3});
    std::map<int, Tensor> named;
    named[1] = c / 2;
    CHECK(values(named[1]) == Floats{0.5, 1, 1.5});

    CHECK(is<Expr>(add(a, c + 1)) && is<Expr>(max2(c + 1, a)) && is<Tensor>(add(a, c)) && is<Expr>(where(a, c * 2, c)));
    CHECK(values(sub(a, c + 1)) == Floats{-2, -1, 0} && values(where(a, c * 2, c)) == Floats{1, 4, 6});
    // A 0 here is the state.
    CHECK(values(add(a, c, 0)) == Floats{1, 4, 7});
}

static void numbers() {
    const Tensor a = counting({3});
    CHECK(is<Tensor>(pow(a, 2.0)) && is<Expr>(pow(a + 1, 2)) && is<Tensor>(max2(1, a)) && is<Expr>(max2(a - 1, 0.0)));
    CHECK(values(pow(a, 2.0)) == Floats{0, 1, 4} && values(pow(2, a)) == Floats{1, 2, 4});
    CHECK(values(max2(a - 1, 0.0)) == Floats{0, 0, 1} && values(min2(a, 0)) == Floats{0, 0, 0});
    REFUSED(NDPOOL_ERROR_RANGE, "0.5", max2(Tensor(NDPOOL_INT32, {1}), 0.5));
}

static void in_place() {
    Floats memory{1, 2, 3, 4};
    Tensor a = Tensor::borrow(memory.data(), {2, 2});
    a += 1;
    a[1] *= a[0];
    a -= a[0] - 1;
    a.select(-1, 0) /= 2;
    CHECK(memory == Floats{0.5, 1, 3.5, 13});
    REFUSED(NDPOOL_ERROR_SHAPE, "operator+=", a[0] += a);
    a[0] = a[1] + 1;
    a[-1][0] = 7;
    CHECK(memory == Floats{4.5, 14, 7, 13} && a[0][-1].item<float>() == 14);
    Expr longer = a[1];
    longer += 1;
    CHECK(values(longer) == Floats{8, 14} && memory[2] == 7);

    const Tensor wide(NDPOOL_INT64, {2});
    wide[1] = (int64_t{1} << 53) + 1;
    CHECK(wide[1].item<int64_t>() == (int64_t{1} << 53) + 1);
}

static void axes() {
    const Tensor a = counting({2, 3});
    CHECK(a.size(-1) == 3 && a.stride(-2) == 3 && a.transpose(-1, -2).sizes() == Sizes{3, 2});
    CHECK(a.unsqueeze(0).sizes() == Sizes{1, 2, 3} && a.unsqueeze(-1).sizes() == Sizes{2, 3, 1});
    CHECK(a.unsqueeze(1).squeeze().sizes() == a.sizes() && a.unsqueeze(-1).squeeze(-1).sizes() == a.sizes());
    CHECK(values(a.narrow(-1, 1, 1)) == Floats{1, 4} && a.permute({-1, 0}).size(0) == 3 && a.unfold(-1, 2, 1).size(2) == 2);
    REFUSED(NDPOOL_ERROR_RANGE, "-3", a.size(-3));
    REFUSED(NDPOOL_ERROR_RANGE, "-3", a[-3]);
    REFUSED(NDPOOL_ERROR_SHAPE, "got 6 elements", a.item<float>());
    REFUSED(NDPOOL_ERROR_DTYPE, "the type is float64, but the tensor is float32", a.set({0, 0}, 1.0));
}

static void read_only() {
    const float constants[] = {1, 2};
    const Tensor a = Tensor::borrow(constants, {2});
    CHECK(a.data<const float>() == constants && values(a * 2) == Floats{2, 4});
    REFUSED(NDPOOL_ERROR_READ_ONLY, "read-only", a += 1);
    REFUSED(NDPOOL_ERROR_READ_ONLY, "read-only", a[0] = 5);
}

static void text_and_files(const std::string &path) {
    std::ostringstream text;
    text << counting({2}) << '\n' << counting({2}) * 10;
    CHECK(text.str() == "[0, 1]\nfloat32 [2]\n[ 0, 10]\nfloat32 [2]");
    counting({2, 2}).transpose(0, 1).save_npy(path);
    CHECK(values(Tensor::load_npy(path)) == Floats{0, 2, 1, 3});
    std::filesystem::remove(path);
    REFUSED(NDPOOL_ERROR_FILE, path, Tensor::load_npy(path));
}

int main(int, char **words) {
    conversions();
    numbers();
    in_place();
    axes();
    read_only();
    text_and_files(std::string(words[0]) + ".npy");
}
