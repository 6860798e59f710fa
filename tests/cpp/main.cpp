// The C++ header against known values, real errors, and many threads.
#include <sys/resource.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ndpool.hpp>
#include <numeric>
#include <optional>
#include <thread>
#include <tuple>

#include "check.hpp"

static void ownership() {
    Floats memory{1, 2, 3, 4, 5, 6};
    const float *address = memory.data();
    CHECK(Tensor::borrow(memory.data(), {2, 3}).data<float>() == address);
    CHECK(values(Tensor::borrow(memory.data(), {3}, {2})) == Floats{1, 3, 5});
    const Tensor column = Tensor::of(std::move(memory), {2, 3}).select(1, 0);
    CHECK(column.data<float>() == address && values(column) == Floats{1, 4});

    int released = 0;
    {
        float cell = 7;
        const int64_t one = 1;
        const auto count = [](void *counter) { ++*static_cast<int *>(counter); };
        Tensor first(tensor_new_with_data(nullptr, NDPOOL_FLOAT32, &cell, 1, &one, nullptr, count, &released));
        Tensor copy = first, moved = std::move(first);
        CHECK(copy.get() == moved.get() && first.get() == nullptr);
        REFUSED(NDPOOL_ERROR_NULL, "NULL", first.n_element());
        const Expr leaf = copy;
        copy = moved = counting({1});
        CHECK(released == 0 && values(leaf.to_tensor()) == Floats{7});
    }
    CHECK(released == 1);
}

static void views_and_elements() {
    const Tensor x = counting({2, 3});
    CHECK(values(x.transpose(0, 1)) == Floats{0, 3, 1, 4, 2, 5} && !x.permute({1, 0}).is_contiguous());
    CHECK(values(x.narrow(1, 1, 2)) == Floats{1, 2, 4, 5} && x.view({-1, 2}).sizes() == Sizes{3, 2});
    CHECK(x.unfold(1, 2, 1).sizes() == Sizes{2, 2, 2} && x.expand({4, 2, 3}).stride(0) == 0);
    CHECK(Tensor(NDPOOL_FLOAT32, {0}).sizes() == Sizes{0} && values(Tensor::of(Floats{}, {2, 0})).empty());
    const Tensor wide(NDPOOL_INT64, {2, 3});
    wide.copy_from(x.clone());
    wide.set({0, 1}, INT64_MAX);
    CHECK(wide.at<int64_t>({0, 1}) == INT64_MAX && wide.at<int64_t>({1, 2}) == 5);

    REFUSED(NDPOOL_ERROR_RANGE, "tensor_new_narrow", x.narrow(1, 2, 3));
    REFUSED(NDPOOL_ERROR_RANGE, "tensor_get_element", x.at<float>({2, 0}));
    REFUSED(NDPOOL_ERROR_SHAPE, "1 entries for 2 axes", x.at<float>({1}));
    REFUSED(NDPOOL_ERROR_DTYPE, "Tensor::data", x.data<double>());
    REFUSED(NDPOOL_ERROR_SHAPE, "tensor_new_view", Tensor::of(Floats{1, 2, 3}, {2, 2}));
}

static void negative_sizes() {
    float memory[6] = {};
    const Tensor x = counting({2, 3});
    REFUSED(NDPOOL_ERROR_SHAPE, "Tensor::borrow: sizes[1] is -1", Tensor::borrow(memory, {3, -1}));
    REFUSED(NDPOOL_ERROR_SHAPE, "Tensor::borrow: sizes[0] is -2", Tensor::borrow(memory, {-2, 3}, {3, 1}));
    REFUSED(NDPOOL_ERROR_SHAPE, "Tensor::Tensor: sizes[1] is -1", Tensor(NDPOOL_FLOAT32, {3, -1, 2}));
    REFUSED(NDPOOL_ERROR_RANGE, "negative", Storage(NDPOOL_FLOAT32, -1));
    REFUSED(NDPOOL_ERROR_ARGUMENT, "negative", Tensor::of(Floats(6), {6, -2}));
    REFUSED(NDPOOL_ERROR_ARGUMENT, "negative", x.view({-1, -1}));
    REFUSED(NDPOOL_ERROR_SHAPE, "-2", x.expand({2, -2}));
    REFUSED(NDPOOL_ERROR_RANGE, "negative", x.narrow(0, 0, -1));
    REFUSED(NDPOOL_ERROR_RANGE, "-1", x.unfold(0, -1, 1));
    REFUSED(NDPOOL_ERROR_SHAPE, "-1", x.expand({-1, 2, 3}));
    REFUSED(NDPOOL_ERROR_ARGUMENT, "-1", max_pool(x, Window({-1})));
    REFUSED(NDPOOL_ERROR_ARGUMENT, "-1", max_pool(x, Window::adaptive({-1})));
    CHECK(Tensor::of(Floats(6), {3, -1}).sizes() == Sizes{3, 2} && x.expand({4, -1, -1}).sizes() == Sizes{4, 2, 3});
}

static void assignment_to_a_temporary_copies() {
    const Tensor x = counting({3, 2});
    x.narrow(0, 0, 1) = x.narrow(0, 2, 1);
    CHECK(values(x) == Floats{4, 5, 2, 3, 4, 5});
    x.narrow(0, 1, 2) = x.narrow(0, 0, 2);
    CHECK(values(x) == Floats{4, 5, 4, 5, 2, 3});
    x.select(1, 1) = Tensor::of(std::vector<int32_t>{7, 8, 9}, {1, 1, 3});
    CHECK(values(x) == Floats{4, 7, 4, 8, 2, 9});
    x.narrow(0, 0, 2) = x.select(0, 2);
    CHECK(values(x) == Floats{2, 9, 2, 9, 2, 9});
    x.select(0, 0) = x.select(0, 1) = counting({1});
    CHECK(values(x) == Floats{0, 0, 0, 0, 2, 9});
    x.narrow(0, 0, 0) = counting({2});

    REFUSED(NDPOOL_ERROR_SHAPE, "[2 x 3] cannot expand to [3 x 2]", x.view({3, 2}) = counting({2, 3}));
    REFUSED(NDPOOL_ERROR_SHAPE, "[2 x 2]", x.select(0, 0) = counting({2, 2}));
    REFUSED(NDPOOL_ERROR_OVERLAP, "tensor_copy", x.select(0, 0).expand({3, 2}) = counting({3, 2}));
    CHECK(values(x) == Floats{0, 0, 0, 0, 2, 9});
}

static void every_kind_of_view_takes_elements() {
    const Tensor x = counting({2, 2});
    x.transpose(0, 1) = x;
    CHECK(values(x) == Floats{0, 2, 1, 3});
    x.permute({1, 0}) = counting({2});
    CHECK(values(x) == Floats{0, 0, 1, 1});
    x.view({-1}) = counting({4});
    CHECK(values(x) == Floats{0, 1, 2, 3});
    x.view({4}).unfold(0, 1, 3) = Tensor::of(Floats{7, 8}, {2, 1});
    CHECK(values(x) == Floats{7, 1, 2, 8});
    x.expand({1, 2, 2}) = counting({2, 2});
    CHECK(values(x) == Floats{0, 1, 2, 3});
    Tensor::borrow(x.data<float>(), {2}, {2}) = Tensor::of(Floats{5, 6}, {2});
    CHECK(values(x) == Floats{5, 1, 6, 3});
    const auto row = [&](int64_t index) -> const Tensor { return x.select(0, index); };
    row(0) = row(1);
    CHECK(values(x) == Floats{6, 3, 6, 3});
}

static void assignment_to_a_variable_rebinds() {
    static_assert(std::is_nothrow_copy_assignable_v<Tensor> && std::is_nothrow_move_assignable_v<Tensor>);
    static_assert(std::is_nothrow_copy_constructible_v<Tensor> && std::is_nothrow_move_constructible_v<Tensor>);
    static_assert(std::is_nothrow_swappable_v<Tensor> && !std::is_assignable_v<const Tensor &, Tensor>);

    const Tensor x = counting({4, 1});
    Tensor first = x.select(0, 0), second = x.select(0, 1);
    std::swap(first, second);
    CHECK(values(first) == Floats{1} && values(second) == Floats{0});
    std::tie(first, second) = std::pair(x, x.select(0, 2));
    std::optional<Tensor> held = second;
    held = first;
    CHECK(held->get() == x.get() && values(second) == Floats{2});
    struct Layer {
        Tensor weights;
    } layer{second};
    layer = Layer{x};
    CHECK(layer.weights.get() == x.get() && values(second) == Floats{2});

    std::vector<Tensor> rows;
    for (int64_t row : {2, 0, 3, 1}) rows.insert(rows.begin(), x.select(0, row));
    std::sort(rows.begin(), rows.end(), [](const Tensor &a, const Tensor &b) { return values(a) > values(b); });
    rows.erase(rows.begin());
    CHECK(values(rows.front()) == Floats{2} && values(rows.back()) == Floats{0} && values(x) == Floats{0, 1, 2, 3});
}

static void pooling() {
    const Tensor image = counting({1, 4, 4, 1}), out(NDPOOL_FLOAT32), indices(NDPOOL_INT64);
    const Window two({2, 2});
    CHECK(values(max_pool(image, two)) == Floats{5, 7, 13, 15} && values(min_pool(image, two)) == Floats{0, 2, 8, 10});
    CHECK(values(avg_pool(image, two.divisor(1))) == Floats{10, 18, 42, 50});
    CHECK(values(lp_pool(image, Window::adaptive({1, 1}), 1)) == Floats{120});
    CHECK(values(max_pool(image, Window({2, 2}).dilation({2, 2}).stride({1, 1}))) == Floats{10, 11, 14, 15});
    CHECK(pool_sizes(counting({3, 5, 7}), two.channels_first().ceil_mode()) == Sizes{3, 3, 4});

    const Tensor row = counting({3, 1});
    CHECK(values(avg_pool(row, Window({2}).same_upper())) == Floats{0.5, 2});
    CHECK(values(avg_pool(row, Window({2}).same_lower())) == Floats{0, 1.5});
    CHECK(values(avg_pool(row, Window({2}).pad({0}, {1}).count_padding())) == Floats{0.5, 1});

    max_pool(out, indices, image, two.index_column_major());
    CHECK(values<int64_t>(indices) == Sizes{5, 13, 7, 15});
    max_pool(out, indices, counting({2, 2}), Window({2}).index_whole_tensor());
    CHECK(values<int64_t>(indices) == Sizes{2, 3});

    const Tensor pair = Tensor::of(Floats{3, 4}, {2, 1}), grad = Tensor::of(Floats{10}, {1, 1}), back(NDPOOL_FLOAT32);
    CHECK(values(max_pool_backward(grad, pair, Window({2}))) == Floats{0, 10});
    CHECK(values(avg_pool_backward(grad, pair, Window({2}))) == Floats{5, 5});
    CHECK(values(lp_pool_backward(grad, pair, Window({2}), 1)) == Floats{10, 10});
    min_pool(out, indices, pair, Window({2}));
    min_pool_backward(back, grad, pair, indices, Window({2}));
    CHECK(values(back) == Floats{10, 0});
    max_unpool(back, out, indices, Window({2}));
    CHECK(values(back) == Floats{3, 0});
    // The last of two equal indices overwrites the first, which so has no gradient.
    const Tensor places = Tensor::of(Sizes{1, 4, 1}, {3, 1});
    CHECK(values(max_unpool_backward(counting({6, 1}), places, Window({2}))) == Floats{0, 4, 1});
    REFUSED(NDPOOL_ERROR_RANGE, "tensor_max_unpool_backward", max_unpool_backward(back, pair, places, Window({2})));

    REFUSED(NDPOOL_ERROR_SHAPE, "tensor_max_pool", max_pool(image, Window({5, 5})));
    REFUSED(NDPOOL_ERROR_ARGUMENT, "Window::stride: got 1 axes, needs 2", two.stride({1}));
    REFUSED(NDPOOL_ERROR_ARGUMENT, "got 4 axes", Window({1, 1, 1, 1}));
}

static void narrow_types() {
    using Words = std::vector<uint16_t>;
    const Window two({2}), away = two.round_half_away();
    const Tensor words = Tensor::of(Words{65534, 65535, 0, 1}, {4, 1});
    CHECK(words.dtype() == NDPOOL_UINT16 && words.at<uint16_t>({1, 0}) == 65535);
    CHECK(values<uint16_t>(avg_pool(words, two)) == Words{65534, 0});
    CHECK(values<uint16_t>(avg_pool(words, away)) == Words{65535, 1});
    CHECK(values<uint16_t>(avg_pool(Expr(words), away).to_tensor()) == Words{65535, 1});
    REFUSED(NDPOOL_ERROR_ARGUMENT, "NDPOOL_ROUND_HALF_AWAY", max_pool(words, away));

    // Less the zero point, the means are -2.5 and 150.
    const Tensor bytes = Tensor::of(std::vector<uint8_t>{97, 98, 245, 255}, {4, 1}), out(NDPOOL_INT8);
    CHECK(values<uint8_t>(avg_pool_quantized(bytes, two, 0.5, 100, 1.5, 10)) == std::vector<uint8_t>{9, 60});
    avg_pool_quantized(out, bytes, away, 0.5, 100, 0.5, -7);
    CHECK(values<int8_t>(out) == std::vector<int8_t>{-10, 127});
    REFUSED(NDPOOL_ERROR_ARGUMENT, "output_scale is 0", avg_pool_quantized(bytes, two, 0.5, 100, 0, 10));
    REFUSED(NDPOOL_ERROR_RANGE, "output_zero is 128", avg_pool_quantized(out, bytes, two, 0.5, 100, 0.5, 128));
    REFUSED(NDPOOL_ERROR_DTYPE, "input is uint16", avg_pool_quantized(out, words, two, 1, 0, 1, 0));
    CHECK(values<int8_t>(out) == std::vector<int8_t>{-10, 127});
}

static void math_and_expressions() {
    const Tensor x = Tensor::of(Floats{1, 4, 16}, {3}), y = Tensor::of(Floats{1, 2}, {2, 1});
    CHECK(values(sqrt(x)) == Floats{1, 2, 4} && values(sub_scalar(x, 1)) == Floats{0, 3, 15});
    CHECK(values(div(x, y)) == Floats{1, 4, 16, 0.5, 2, 8});
    CHECK(values((1 - -x * 2 + 16 / x - y / 2).to_tensor()) == Floats{18.5, 12.5, 33.5, 18, 12, 33});
    CHECK(values(max_pool(neg(Expr(y)), Window({2})).to_tensor()) == Floats{-1});

    const Expr lazy = x + 1, frozen = lazy.eval();
    neg(x, x);
    CHECK(values(lazy.to_tensor()) == Floats{0, -3, -15} && values(frozen.to_tensor()) == Floats{2, 5, 17});
    REFUSED(NDPOOL_ERROR_SHAPE, "ndpool_expr_add", x + counting({2}));

    State state;
    state.set_threads(1);
    CHECK(values(abs(x, state)) == Floats{1, 4, 16});
    REFUSED(NDPOOL_ERROR_DTYPE, "tensor_exp", exp(Tensor(NDPOOL_INT32, {1}), state));
    REFUSED(NDPOOL_ERROR_DEVICE, "ndpool_state_set_device", state.set_device(1000));
    REFUSED(NDPOOL_ERROR_RANGE, "threads", set_threads(-1));
}

// Each number is outside the range of float16, and each result is one of its values.
static void numbers_beside_halves() {
    const auto half = [](double value) {
        const Tensor tensor(NDPOOL_FLOAT16, {1});
        tensor.fill(value);
        return tensor;
    };
    const auto value = [](const Expr &expr) {
        const Tensor out(NDPOOL_FLOAT32);
        expr.to_tensor(out);
        return out.at<float>({0});
    };
    CHECK(value(65536 * half(0x1p-7)) == 512 && value(half(0x1p-7) * 65536) == 512);
    CHECK(value(65536 + half(-32768)) == 32768 && value(65536 - half(32768)) == 32768);
    CHECK(value(-131072 / half(128)) == -1024 && value(0x1p-30 / half(0x1p-20)) == 0x1p-10f);
    CHECK(value(3 / half(4)) == 0.75f && value(0 / half(4)) == 0 && !std::signbit(value(1 - half(1))));
}

// A 2 x 2 image, with a pad above and to the left.
static void addressing_templates() {
    const int16_t image[] = {1, 2, 3, 4}, pad[8] = {};
    using Pointers = std::vector<const int16_t *>;
    Pointers table(4);
    addressing::fill_pointer_array(table.data(), 2, 2, image, 2, 1, pad, 1, 2, 1, 2);
    CHECK(table == Pointers{pad, pad, pad, image});
    fill_pointer_array_generic_kernel(table.data(), 1, 2, 2, 1, 1, 2, image, 2, 1, pad, 1, 2, 1, 2);
    CHECK(table == Pointers{pad, pad, pad, image + 1});

    int16_t patch[4 * 8];
    fill_nchw_patch_array(table.data(), patch, 3, 3, image, 2, 1, pad, 1, 2, 1, 2);
    CHECK(table[0] == pad && table[2][0] == 0 && table[2][1] == 3 && table[2][2] == 4);
    fill_patch_array_generic_kernel(table.data(), patch, 1, 2, 2, 2, 1, 1, image, 2, 1, pad, 1, 2, 1, 2);
    CHECK(table[1] == pad && table[2][1] == 1 && table[3][0] == 1 && table[3][1] == 2);
    REFUSED(NDPOOL_ERROR_NULL, "fill_pointer_array",
            fill_pointer_array<int16_t>(nullptr, 2, 2, patch, 2, 1, patch, 0, 2, 0, 2));
}

static long peak_kibibytes() {
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
    return usage.ru_maxrss / 1024;
#else
    return usage.ru_maxrss;
#endif
}

// Each thread must also see its own error.
static void churn(int rounds) {
    const Tensor shared = counting({64});
    std::vector<std::thread> threads;
    for (int id = 1; id <= 4; id++) {
        threads.emplace_back([=] {
            for (int round = 0; round < rounds; round++) {
                CHECK((Tensor::of(Floats(64, 2), {64}) * shared + id).to_tensor().at<float>({3}) == 6 + id);
                if (round % 16 == 0) REFUSED(NDPOOL_ERROR_RANGE, std::to_string(7000 + id), shared.size(7000 + id));
            }
        });
    }
    for (std::thread &thread : threads) thread.join();
}

static void reductions_and_selection() {
    const Tensor x = Tensor::of(Floats{1, 7, 4, 3, 3, 0}, {2, 3}), out(NDPOOL_FLOAT32);
    CHECK(values(sum(x)) == Floats{18} && values(mean(x, {-1})) == Floats{4, 2} && values(var(x, {1})) == Floats{6, 2});
    CHECK(max(x, {0}, NDPOOL_KEEP_AXES).sizes() == Sizes{1, 3} && values(min(x, {0, 1})) == Floats{0});
    CHECK(values(stddev(x.select(0, 0), {}, NDPOOL_UNBIASED)) == Floats{3});
    CHECK(values(norm(x, {1}, 0, 1)) == Floats{12, 6} && values(logsumexp(x.narrow(0, 0, 1), {0})) == Floats{1, 7, 4});
    sum(out, x, {0});
    CHECK(values(out) == Floats{4, 10, 4} && values(sum(x * x - 1, {1}).to_tensor()) == Floats{63, 15});
    CHECK(values<int64_t>(argmax(x, 1)) == Sizes{1, 0} && values<int64_t>(argmin(x, 0)) == Sizes{0, 1, 1});
    const auto [best, places] = topk(x, 1, 2);
    CHECK(values(best) == Floats{7, 4, 3, 3} && values<int64_t>(places) == Sizes{1, 2, 0, 1});

    const Tensor pair = Tensor::of(Floats{3, -3}, {2}), weight = Tensor::of(Floats{2, 5}, {2});
    CHECK(values(softmax(abs(pair), 0)) == Floats{0.5, 0.5} && values(log_softmax(pair * 100, 0).to_tensor())[1] == -600);
    CHECK(values(layer_norm(pair, 1, weight, pair, 0)) == Floats{5, -8});
    CHECK(values(layer_norm(pair + 1, 1, {}, weight, 0).to_tensor()) == Floats{3, 4});
    CHECK(values(rms_norm(pair, 1, {}, 0)) == Floats{1, -1});
    CHECK(values(where(gt_scalar(pair, 0), pair, weight)) == Floats{3, 5} && values(clamp(pair, -1, 2)) == Floats{2, -1});
    REFUSED(NDPOOL_ERROR_ARGUMENT, "axes[1]", sum(x, {1, -1}));

    using Bytes = std::vector<uint8_t>;
    const Tensor bytes = Tensor::of(Bytes{10, 250}, {2});
    CHECK(values<int64_t>(sum(bytes)) == Sizes{260} && values<uint8_t>((bytes + 10).to_tensor()) == Bytes{20, 255});
    CHECK(values<uint8_t>((255 - bytes).to_tensor()) == Bytes{245, 5});
}

static void filters() {
    const Tensor x = Tensor::of(Floats{1, 7, 4, NAN, 2}, {5}), clean = x.narrow(0, 0, 3);
    const Filter three = Filter({3}).skip_nan(), pairs = Filter({2}).trailing();
    CHECK(values(max_filter(x, three)) == Floats{7, 7, 7, 4, 2} && values(min_filter(x, three)) == Floats{1, 1, 4, 2, 2});
    CHECK(values(median_filter(x, three.border(NDPOOL_BORDER_WRAP))) == Floats{2, 4, 5.5, 3, 1.5});
    CHECK(values(sum_filter(clean, pairs.constant(10))) == Floats{11, 8, 11});
    CHECK(std::isnan(values(mean_filter(clean, pairs.min_count(2)))[0]));
    CHECK(values(std_filter(clean, pairs)) == Floats{0, 3, 1.5} && values(var_filter(clean, pairs.unbiased()))[1] == 18);
    CHECK(values(pad(clean, {2}, {1}, NDPOOL_BORDER_MIRROR)) == Floats{4, 7, 1, 7, 4, 7});
    CHECK(values(flip(clean, {0})) == Floats{4, 7, 1});
    CHECK(values(avg_pool(Tensor::of(Floats{NAN, 3}, {2, 1}), Window({2}).skip_nan())) == Floats{3});
    REFUSED(NDPOOL_ERROR_SHAPE, "before has 2 entries", pad(clean, {1, 1}, {1}, NDPOOL_BORDER_WRAP));
    REFUSED(NDPOOL_ERROR_ARGUMENT, "NDPOOL_ROUND_HALF_AWAY", max_filter(x, three.round_half_away()));
}

int main() {
    ownership();
    views_and_elements();
    negative_sizes();
    assignment_to_a_temporary_copies();
    every_kind_of_view_takes_elements();
    assignment_to_a_variable_rebinds();
    pooling();
    narrow_types();
    math_and_expressions();
    reductions_and_selection();
    filters();
    numbers_beside_halves();
    addressing_templates();
    churn(1000);
    const long before = peak_kibibytes();
    churn(25000);
    CHECK(peak_kibibytes() - before < 2048);
    std::puts("C++: passed");
}
