// ndpool for C++17: owning handles, exceptions, and operators on expressions. Link with -lndpool. MIT licence.
//
// Each call forwards to the C function of the same name, which ndpool.h documents. For the others, pass a handle's
// get() and wrap the status in ndpool::check.

#ifndef NDPOOL_HPP
#define NDPOOL_HPP

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <optional>
#include <ostream>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "ndpool.h"

namespace ndpool {

// What every failure throws. what() is the library's message.
class Error : public std::runtime_error {
public:
    Error(ndpool_status status, const std::string &message) : std::runtime_error(message), status_(status) {}
    ndpool_status status() const noexcept { return status_; }

private:
    ndpool_status status_;
};

namespace detail {

[[noreturn]] inline void fail(ndpool_state *state = nullptr) {
    throw Error(ndpool_last_status(state), ndpool_last_error(state));
}

template <typename Count> Count counted(Count count) {
    if (count < 0) fail();
    return count;
}

// One reference to a counted handle. Copies share it.
template <typename C, ndpool_status (*retain)(ndpool_state *, C *), void (*drop)(C *)> class Handle {
public:
    // Takes over the result of a C constructor that was given `state`, and throws its error if it is NULL.
    // It is a template because NDPOOL_FLOAT32, a literal 0, would otherwise pass for a pointer.
    template <typename P, std::enable_if_t<std::is_same_v<P, C>, int> = 0>
    explicit Handle(P *owned, ndpool_state *state = nullptr) : handle_(owned) {
        if (!owned) fail(state);
    }
    Handle(const Handle &other) noexcept : handle_(other.handle_) {
        if (handle_) retain(nullptr, handle_);
    }
    Handle(Handle &&other) noexcept : handle_(other.release()) {}
    Handle &operator=(Handle other) noexcept {
        std::swap(handle_, other.handle_);
        return *this;
    }
    ~Handle() { drop(handle_); }

    C *get() const noexcept { return handle_; }
    // Hands the reference to the caller, who must free it.
    [[nodiscard]] C *release() noexcept { return std::exchange(handle_, nullptr); }

private:
    C *handle_;
};

}  // namespace detail

// Throws the error of a C call that was given `state`, unless `status` is NDPOOL_OK.
inline void check(ndpool_status status, ndpool_state *state = nullptr) {
    if (status != NDPOOL_OK) detail::fail(state);
}

// The process's defaults.
inline void set_threads(int threads) { check(ndpool_state_set_threads(nullptr, threads)); }
inline void set_device(int device) { check(ndpool_state_set_device(nullptr, device)); }

// Settings for one thread's calls. It goes last in any call that computes.
class State {
public:
    void set_threads(int threads) { check(ndpool_state_set_threads(*this, threads), *this); }
    void set_device(int device) { check(ndpool_state_set_device(*this, device), *this); }
    operator ndpool_state *() const noexcept { return state_.get(); }

private:
    std::unique_ptr<ndpool_state, void (*)(ndpool_state *)> state_{ndpool_state_new(), ndpool_state_free};
};

// The dtype of a C++ element type. The two halves have no such type.
template <typename T> constexpr ndpool_dtype dtype_of() {
    if constexpr (std::is_const_v<T>) return dtype_of<std::remove_const_t<T>>();
    else if constexpr (std::is_same_v<T, float>) return NDPOOL_FLOAT32;
    else if constexpr (std::is_same_v<T, double>) return NDPOOL_FLOAT64;
    else if constexpr (std::is_same_v<T, std::complex<float>>) return NDPOOL_COMPLEX32;
    else if constexpr (std::is_same_v<T, std::complex<double>>) return NDPOOL_COMPLEX64;
    else if constexpr (std::is_same_v<T, int64_t>) return NDPOOL_INT64;
    else if constexpr (std::is_same_v<T, int32_t>) return NDPOOL_INT32;
    else if constexpr (std::is_same_v<T, int16_t>) return NDPOOL_INT16;
    else if constexpr (std::is_same_v<T, uint16_t>) return NDPOOL_UINT16;
    else if constexpr (std::is_same_v<T, int8_t>) return NDPOOL_INT8;
    else {
        static_assert(std::is_same_v<T, uint8_t>, "ndpool has no dtype for this element type");
        return NDPOOL_UINT8;
    }
}

// Sizes, strides or an index: a number for each axis.
using Sizes = std::vector<int64_t>;

class Storage : public detail::Handle<ndpool_storage, storage_retain, storage_release> {
public:
    using Handle::Handle;
    Storage(ndpool_dtype dtype, int64_t size) : Handle(storage_new_with_size(nullptr, dtype, size)) {}

    // A copy of `sizes`, as the C functions that take them in a storage need it.
    static Storage of(const Sizes &sizes) {
        Storage storage(NDPOOL_INT64, static_cast<int64_t>(sizes.size()));
        std::copy(sizes.begin(), sizes.end(), static_cast<int64_t *>(storage.data()));
        return storage;
    }

    int64_t size() const { return detail::counted(storage_size(nullptr, get())); }
    void *data() const { return storage_data(nullptr, get()); }
};

class Expr;

// A view of elements. As with a shared_ptr, a copy is the same tensor and `const` does not protect the elements.
// A negative axis counts from the end.
class Tensor : public detail::Handle<ndpool_tensor, tensor_retain, tensor_release> {
public:
    using Handle::Handle;

    // Zeros. With no sizes it has no axes, and is ready to be an output.
    explicit Tensor(ndpool_dtype dtype, const Sizes &sizes = {})
        : Handle(tensor_new_with_size_nd(nullptr, dtype, checked_rank("Tensor", sizes), sizes.data(), nullptr)) {}

    // Float32 with no axes, to be assigned to or used as an output.
    Tensor() : Tensor(NDPOOL_FLOAT32) {}

    // Evaluates the expression, as in `Tensor b = a + 1`.
    Tensor(const Expr &expression);

    Tensor(const Tensor &) = default;
    Tensor(Tensor &&) = default;

    // A variable becomes another name for `other`, and no element changes.
    Tensor &operator=(Tensor other) & noexcept {
        Handle::operator=(std::move(other));
        return *this;
    }

    // A temporary, as in `x.select(0, 1) = row`, takes the elements of `src`: converted as by copy_from, and broadcast
    // to its own sizes. The two may overlap.
    Tensor operator=(Tensor src) const && {
        while (src.n_dimension() > n_dimension() && src.size(0) == 1) src = src.select(0, 0);
        const Sizes wanted = sizes();
        copy_from(src.sizes() == wanted ? src : src.expand(wanted));
        return *this;
    }

    // A temporary, as in `x[0][1] = 5`, is filled. The number is converted from its own type, so every int64 is exact.
    template <typename T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0> Tensor operator=(T number) const && {
        using Wide = std::conditional_t<std::is_integral_v<T>, int64_t, double>;
        if (n_element() > 0) copy_from(of(std::vector<Wide>{static_cast<Wide>(number)}, {1}).expand(sizes()));
        return *this;
    }

    // These write the elements in place. `y` is a number, or a tensor or an expression that broadcasts to these sizes.
    template <typename Y> const Tensor &operator+=(const Y &y) const { return update("+=", *this + y); }
    template <typename Y> const Tensor &operator-=(const Y &y) const { return update("-=", *this - y); }
    template <typename Y> const Tensor &operator*=(const Y &y) const { return update("*=", *this * y); }
    template <typename Y> const Tensor &operator/=(const Y &y) const { return update("/=", *this / y); }

    // Views the caller's memory, which must outlive every view and expression of it. No strides means contiguous.
    // The view of a pointer to const is read-only: it cannot be an output.
    template <typename T> static Tensor borrow(T *data, const Sizes &sizes, const Sizes &strides = {}) {
        const int axes = checked_rank("borrow", sizes);
        if (!strides.empty()) require_count("borrow: strides", strides, axes);
        const int64_t *steps = strides.empty() ? nullptr : strides.data();
        constexpr ndpool_dtype type = dtype_of<T>();
        if constexpr (std::is_const_v<T>)
            return Tensor(tensor_new_with_const_data(nullptr, type, data, axes, sizes.data(), steps, nullptr, nullptr));
        else return Tensor(tensor_new_with_data(nullptr, type, data, axes, sizes.data(), steps, nullptr, nullptr));
    }

    // Owns `values`, in row-major order. Move a vector in, and nothing is copied. One size may be -1, as in view.
    template <typename T> static Tensor of(std::vector<T> values, const Sizes &sizes) {
        auto owner = std::make_unique<std::vector<T>>(std::move(values));
        const auto count = static_cast<int64_t>(owner->size());
        const auto deleter = [](void *vector) { delete static_cast<std::vector<T> *>(vector); };
        const Tensor flat(
            tensor_new_with_data(nullptr, dtype_of<T>(), owner->data(), 1, &count, nullptr, deleter, owner.get()));
        owner.release();
        return flat.view(sizes);
    }

    static Tensor load_npy(const std::string &path) { return Tensor(tensor_load_npy(nullptr, path.c_str())); }
    void save_npy(const std::string &path, ndpool_state *state = nullptr) const {
        check(tensor_save_npy(state, get(), path.c_str()), state);
    }

    // What `<<` prints.
    std::string format() const {
        std::string text(static_cast<size_t>(detail::counted(tensor_format(nullptr, get(), nullptr, 0))), ' ');
        detail::counted(tensor_format(nullptr, get(), text.data(), text.size() + 1));
        return text;
    }

    ndpool_dtype dtype() const { return detail::counted(tensor_dtype(nullptr, get())); }
    int n_dimension() const { return detail::counted(tensor_n_dimension(nullptr, get())); }
    int64_t n_element() const { return detail::counted(tensor_n_element(nullptr, get())); }
    int64_t size(int axis) const { return detail::counted(tensor_size(nullptr, get(), from_front(axis))); }
    int64_t stride(int axis) const { return detail::counted(tensor_stride(nullptr, get(), from_front(axis))); }
    bool is_contiguous() const { return detail::counted(tensor_is_contiguous(nullptr, get())) == 1; }

    Sizes sizes() const {
        Sizes all;
        for (int axis = 0; axis < n_dimension(); axis++) all.push_back(size(axis));
        return all;
    }

    // The first element. `T` must be the element type.
    template <typename T> T *data() const {
        require_dtype("data", dtype_of<T>());
        void *first = tensor_data(nullptr, get());
        if (!first && n_element() > 0) detail::fail();
        return static_cast<T *>(first);
    }

    // A copy of one element, with every index checked.
    template <typename T> T at(const Sizes &index) const {
        require_dtype("at", dtype_of<T>());
        require_count("at: index", index, n_dimension());
        T value{};
        check(tensor_get_element(nullptr, get(), index.data(), &value));
        return value;
    }

    // The only element, as in `x[0][1].item<float>()`.
    template <typename T> T item() const {
        require_dtype("item", dtype_of<T>());
        if (n_element() != 1)
            throw Error(NDPOOL_ERROR_SHAPE, "Tensor::item: got " + std::to_string(n_element()) + " elements, needs 1");
        return *data<T>();
    }

    template <typename T> void set(const Sizes &index, T value) const {
        require_dtype("set", dtype_of<T>());
        require_count("set: index", index, n_dimension());
        check(tensor_set_element(nullptr, get(), index.data(), &value));
    }

    void fill(double value, ndpool_state *state = nullptr) const { check(tensor_fill(state, get(), value), state); }
    void copy_from(const Tensor &src, ndpool_state *state = nullptr) const {
        check(tensor_copy(state, get(), src.get()), state);
    }
    Tensor clone(ndpool_state *state = nullptr) const { return Tensor(tensor_new_clone(state, get()), state); }
    Tensor contiguous(ndpool_state *state = nullptr) const {
        return Tensor(tensor_new_contiguous(state, get()), state);
    }

    // New views of the same elements.
    Tensor narrow(int axis, int64_t first, int64_t size) const {
        return Tensor(tensor_new_narrow(nullptr, get(), from_front(axis), first, size));
    }
    Tensor select(int axis, int64_t index) const {
        return Tensor(tensor_new_select(nullptr, get(), from_front(axis), index));
    }
    // A slice of the first axis. A negative index counts from the end, and an element of a vector has the sizes [1].
    Tensor operator[](int64_t index) const {
        if (index < 0 && index >= -size(0)) index += size(0);
        return n_dimension() == 1 ? narrow(0, index, 1) : select(0, index);
    }
    Tensor transpose(int axis1, int axis2) const {
        return Tensor(tensor_new_transpose(nullptr, get(), from_front(axis1), from_front(axis2)));
    }
    Tensor permute(const std::vector<int> &axes) const {
        std::vector<int> order;
        for (int axis : axes) order.push_back(from_front(axis));
        return Tensor(tensor_new_permute(nullptr, get(), rank(order), order.data()));
    }
    Tensor unfold(int axis, int64_t size, int64_t step) const {
        return Tensor(tensor_new_unfold(nullptr, get(), from_front(axis), size, step));
    }
    // With a new axis of size 1, which becomes `axis` of the result.
    Tensor unsqueeze(int axis) const {
        Tensor out(dtype());
        check(tensor_unsqueeze1d(nullptr, out.get(), get(), from_front(axis, 1)));
        return out;
    }
    // Without the axes of size 1, or without `axis` if that has size 1.
    Tensor squeeze() const {
        Tensor out(dtype());
        check(tensor_squeeze(nullptr, out.get(), get()));
        return out;
    }
    Tensor squeeze(int axis) const {
        Tensor out(dtype());
        check(tensor_squeeze1d(nullptr, out.get(), get(), from_front(axis)));
        return out;
    }
    Tensor view(const Sizes &sizes) const { return Tensor(tensor_new_view(nullptr, get(), Storage::of(sizes).get())); }
    Tensor expand(const Sizes &sizes) const {
        return Tensor(tensor_new_expand(nullptr, get(), Storage::of(sizes).get()));
    }

private:
    template <typename List> static int rank(const List &list) { return static_cast<int>(list.size()); }

    // An axis that is out of range stays as it was given, for the library's message.
    int from_front(int axis, int added_axes = 0) const {
        if (axis >= 0) return axis;
        const int place = axis + n_dimension() + added_axes;
        return place >= 0 ? place : axis;
    }

    const Tensor &update(const char *symbol, const Expr &result) const;

    // The C constructors would take a negative size for the end of the list.
    static int checked_rank(const char *method, const Sizes &sizes) {
        const auto negative = std::find_if(sizes.begin(), sizes.end(), [](int64_t size) { return size < 0; });
        if (negative == sizes.end()) return rank(sizes);
        throw Error(NDPOOL_ERROR_SHAPE, std::string("Tensor::") + method + ": sizes[" +
                                            std::to_string(negative - sizes.begin()) + "] is " +
                                            std::to_string(*negative) + ", but must not be negative");
    }

    static void require_count(const char *list_name, const Sizes &list, int axes) {
        if (rank(list) == axes) return;
        throw Error(NDPOOL_ERROR_SHAPE, std::string("Tensor::") + list_name + " has " + std::to_string(list.size()) +
                                            " entries for " + std::to_string(axes) + " axes");
    }

    void require_dtype(const char *method, ndpool_dtype asked) const {
        if (dtype() == asked) return;
        throw Error(NDPOOL_ERROR_DTYPE, std::string("Tensor::") + method + ": the type is " + ndpool_dtype_name(asked) +
                                            ", but the tensor is " + ndpool_dtype_name(dtype()));
    }
};

// An ndpool_window, set by name: Window({3, 3}).stride({2, 2}).pad({1, 1}). A list has an entry for each pooled axis.
class Window {
public:
    // One to three numbers, in braces or in a Sizes.
    struct PerAxis {
        PerAxis(std::initializer_list<int64_t> list) : PerAxis(list.begin(), list.size()) {}
        PerAxis(const Sizes &list) : PerAxis(list.data(), list.size()) {}
        int32_t count;
        int64_t values[3] = {};

    private:
        PerAxis(const int64_t *first, size_t length) : count(static_cast<int32_t>(length)) {
            if (length < 1 || length > std::size(values))
                throw Error(NDPOOL_ERROR_ARGUMENT, "Window: got " + std::to_string(length) + " axes, needs 1 to 3");
            std::copy_n(first, length, values);
        }
    };

    // Channels last, no padding, and a stride of one kernel.
    explicit Window(const PerAxis &kernel) : Window(&ndpool_window::kernel, kernel, NDPOOL_EXPLICIT) {}
    // Windows that cover the input with `output` results an axis. All 1 is global pooling.
    static Window adaptive(const PerAxis &output) { return Window(&ndpool_window::output, output, NDPOOL_ADAPTIVE); }

    Window stride(const PerAxis &steps) const { return with("stride", &ndpool_window::stride, steps); }
    Window dilation(const PerAxis &steps) const { return with("dilation", &ndpool_window::dilation, steps); }
    Window pad(const PerAxis &both_ends) const { return pad(both_ends, both_ends); }
    Window pad(const PerAxis &begin, const PerAxis &end) const {
        return with("pad", &ndpool_window::pad_begin, begin).with("pad", &ndpool_window::pad_end, end);
    }
    Window same_upper() const { return with(&ndpool_window::mode, int32_t{NDPOOL_SAME_UPPER}); }
    Window same_lower() const { return with(&ndpool_window::mode, int32_t{NDPOOL_SAME_LOWER}); }
    Window channels_first() const { return with(&ndpool_window::layout, int32_t{NDPOOL_CHANNELS_FIRST}); }
    Window divisor(int64_t divisor) const { return with(&ndpool_window::divisor, divisor); }
    Window ceil_mode() const { return with_flag(NDPOOL_CEIL_MODE); }
    Window count_padding() const { return with_flag(NDPOOL_COUNT_PADDING); }
    Window round_half_away() const { return with_flag(NDPOOL_ROUND_HALF_AWAY); }
    Window skip_nan() const { return with_flag(NDPOOL_SKIP_NAN); }
    Window index_whole_tensor() const { return with_flag(NDPOOL_INDEX_WHOLE_TENSOR); }
    Window index_column_major() const { return with_flag(NDPOOL_INDEX_COLUMN_MAJOR); }

    const ndpool_window *get() const noexcept { return &window_; }

private:
    using Axes = int64_t (ndpool_window::*)[3];

    Window(Axes field, const PerAxis &list, int32_t mode) {
        window_.rank = list.count;
        window_.mode = mode;
        std::copy_n(list.values, list.count, window_.*field);
    }

    template <typename T> Window with(T ndpool_window::*field, T value) const {
        Window changed = *this;
        changed.window_.*field = value;
        return changed;
    }

    Window with(const char *name, Axes field, const PerAxis &list) const {
        if (list.count != window_.rank)
            throw Error(NDPOOL_ERROR_ARGUMENT, std::string("Window::") + name + ": got " + std::to_string(list.count) +
                                                   " axes, needs " + std::to_string(window_.rank));
        Window changed = *this;
        std::copy_n(list.values, list.count, changed.window_.*field);
        return changed;
    }

    Window with_flag(uint32_t flag) const { return with(&ndpool_window::flags, window_.flags | flag); }

    ndpool_window window_{};
};

// A computation that has not run. It reads its tensors' values each time that it is evaluated.
class Expr : public detail::Handle<ndpool_expr, ndpool_expr_retain, ndpool_expr_release> {
public:
    using Handle::Handle;
    Expr(const Tensor &tensor) : Handle(ndpool_expr_of_tensor(nullptr, tensor.get())) {}

    ndpool_dtype dtype() const { return detail::counted(ndpool_expr_dtype(nullptr, get())); }
    Sizes sizes() const {
        Sizes all(static_cast<size_t>(detail::counted(ndpool_expr_n_dimension(nullptr, get()))));
        int axis = 0;
        for (int64_t &size : all) size = ndpool_expr_size(nullptr, get(), axis++);
        return all;
    }
    Expr eval(ndpool_state *state = nullptr) const { return Expr(ndpool_expr_eval(state, get()), state); }
    void to_tensor(const Tensor &out, ndpool_state *state = nullptr) const {
        check(ndpool_expr_to_tensor(state, out.get(), get()), state);
    }
    Tensor to_tensor(ndpool_state *state = nullptr) const {
        Tensor out(dtype());
        to_tensor(out, state);
        return out;
    }

    // These make the variable a longer expression, and write no element.
    template <typename Y> Expr &operator+=(const Y &y) & { return *this = *this + y; }
    template <typename Y> Expr &operator-=(const Y &y) & { return *this = *this - y; }
    template <typename Y> Expr &operator*=(const Y &y) & { return *this = *this * y; }
    template <typename Y> Expr &operator/=(const Y &y) & { return *this = *this / y; }
};

inline Tensor::Tensor(const Expr &expression) : Tensor(expression.to_tensor()) {}

inline const Tensor &Tensor::update(const char *symbol, const Expr &result) const {
    if (result.sizes() != sizes())
        throw Error(NDPOOL_ERROR_SHAPE, std::string("Tensor::operator") + symbol + ": the right side would enlarge the left");
    result.to_tensor(*this);
    return *this;
}

// A template, so that a program's own operator for tensors is preferred.
template <typename Traits>
std::basic_ostream<char, Traits> &operator<<(std::basic_ostream<char, Traits> &stream, const Tensor &tensor) {
    return stream << tensor.format().c_str();
}

namespace detail {

// A tensor and an expression convert to each other, so a call with both would be ambiguous. It is lazy.
template <typename... Operands>
using IfMixed = std::enable_if_t<(std::is_convertible_v<const Operands &, Expr> && ...) &&
                                     (std::is_base_of_v<Expr, Operands> || ...),
                                 Expr>;

// What a function of `X` and a number gives: a tensor at once, or an expression.
template <typename X>
using ResultOf = std::enable_if_t<std::is_base_of_v<Tensor, X> || std::is_base_of_v<Expr, X>,
                                  std::conditional_t<std::is_base_of_v<Expr, X>, Expr, Tensor>>;

// One element, which broadcasts. An integer type must hold `number`.
inline Tensor constant(ndpool_dtype dtype, double number) {
    Tensor tensor(dtype, {1});
    check(tensor_set1d(nullptr, tensor.get(), 0, number));
    return tensor;
}

}  // namespace detail

// Defines `void name(out, parameters...)`, and `Tensor name(parameters...)` with a new output of the dtype of `x`.
// The last arguments are the C function's after `out`.
#define NDPOOL_HPP_LIST(...) __VA_ARGS__
#define NDPOOL_HPP_EAGER(name, parameters, ...)                                                  \
    inline void name(const Tensor &out, NDPOOL_HPP_LIST parameters, ndpool_state *s = nullptr) { \
        check(tensor_##name(s, out.get(), __VA_ARGS__), s);                                      \
    }                                                                                            \
    [[nodiscard]] inline Tensor name(NDPOOL_HPP_LIST parameters, ndpool_state *s = nullptr) {    \
        Tensor out(tensor_new(nullptr, x.dtype()));                                              \
        check(tensor_##name(s, out.get(), __VA_ARGS__), s);                                      \
        return out;                                                                              \
    }
#define NDPOOL_HPP_LAZY(name, parameters, ...)                                                           \
    [[nodiscard]] inline Expr name parameters { return Expr(ndpool_expr_##name(nullptr, __VA_ARGS__)); }

inline Sizes pool_sizes(const Tensor &x, const Window &window) {
    Sizes sizes(NDPOOL_MAX_AXES);
    check(tensor_pool_sizes(nullptr, sizes.data(), x.get(), window.get()));
    sizes.resize(static_cast<size_t>(x.n_dimension()));
    return sizes;
}

// max_pool and min_pool, and their gradients, each with and without `indices`, which are int64 or uint8.
#define NDPOOL_HPP_EXTREME(name)                                                                                      \
    NDPOOL_HPP_EAGER(name, (const Tensor &x, const Window &window), nullptr, x.get(), window.get())                   \
    inline void name(const Tensor &out, const Tensor &indices, const Tensor &x, const Window &window,                 \
                     ndpool_state *s = nullptr) {                                                                     \
        check(tensor_##name(s, out.get(), indices.get(), x.get(), window.get()), s);                                  \
    }                                                                                                                 \
    NDPOOL_HPP_EAGER(name##_backward, (const Tensor &grad_output, const Tensor &x, const Window &window),             \
                     grad_output.get(), x.get(), nullptr, window.get())                                               \
    inline void name##_backward(const Tensor &out, const Tensor &grad_output, const Tensor &x, const Tensor &indices, \
                                const Window &window, ndpool_state *s = nullptr) {                                    \
        check(tensor_##name##_backward(s, out.get(), grad_output.get(), x.get(), indices.get(), window.get()), s);    \
    }
NDPOOL_HPP_EXTREME(max_pool)
NDPOOL_HPP_EXTREME(min_pool)
NDPOOL_HPP_EAGER(avg_pool, (const Tensor &x, const Window &window), x.get(), window.get())
NDPOOL_HPP_EAGER(avg_pool_quantized,
                 (const Tensor &x, const Window &window, double input_scale, int32_t input_zero, double output_scale,
                  int32_t output_zero),
                 x.get(), window.get(), input_scale, input_zero, output_scale, output_zero)
NDPOOL_HPP_EAGER(lp_pool, (const Tensor &x, const Window &window, double p), x.get(), window.get(), p)
NDPOOL_HPP_EAGER(avg_pool_backward, (const Tensor &grad_output, const Tensor &x, const Window &window),
                 grad_output.get(), x.get(), window.get())
NDPOOL_HPP_EAGER(lp_pool_backward, (const Tensor &grad_output, const Tensor &x, const Window &window, double p),
                 grad_output.get(), x.get(), window.get(), p)
NDPOOL_HPP_LAZY(max_pool, (const Expr &x, const Window &window), x.get(), window.get())
NDPOOL_HPP_LAZY(min_pool, (const Expr &x, const Window &window), x.get(), window.get())
NDPOOL_HPP_LAZY(avg_pool, (const Expr &x, const Window &window), x.get(), window.get())

// `out` is sized by the caller.
inline void max_unpool(const Tensor &out, const Tensor &x, const Tensor &indices, const Window &window,
                       ndpool_state *s = nullptr) {
    check(tensor_max_unpool(s, out.get(), x.get(), indices.get(), window.get()), s);
}

// The gradient of max_unpool's `x`, with the sizes of `indices`.
inline void max_unpool_backward(const Tensor &out, const Tensor &grad_output, const Tensor &indices,
                                const Window &window, ndpool_state *s = nullptr) {
    check(tensor_max_unpool_backward(s, out.get(), grad_output.get(), indices.get(), window.get()), s);
}
[[nodiscard]] inline Tensor max_unpool_backward(const Tensor &grad_output, const Tensor &indices, const Window &window,
                                                ndpool_state *s = nullptr) {
    Tensor out(grad_output.dtype());
    max_unpool_backward(out, grad_output, indices, window, s);
    return out;
}

// The elementwise functions: at once on tensors, and lazy on expressions.
#define NDPOOL_HPP_UNARY(name)                         \
    NDPOOL_HPP_EAGER(name, (const Tensor &x), x.get()) \
    NDPOOL_HPP_LAZY(name, (const Expr &x), x.get())
#define NDPOOL_HPP_PAIR(name)                                                                            \
    NDPOOL_HPP_EAGER(name, (const Tensor &x, const Tensor &y), x.get(), y.get())                         \
    NDPOOL_HPP_LAZY(name, (const Expr &x, const Expr &y), x.get(), y.get())                              \
    template <typename X, typename Y> [[nodiscard]] detail::IfMixed<X, Y> name(const X &x, const Y &y) { \
        return name(Expr(x), Expr(y));                                                                   \
    }                                                                                                    \
    template <typename Y> [[nodiscard]] detail::ResultOf<Y> name(double a, const Y &y) {                 \
        return name(detail::constant(y.dtype(), a), y);                                                  \
    }
#define NDPOOL_HPP_BINARY(name)                                                          \
    NDPOOL_HPP_PAIR(name)                                                                \
    template <typename X> [[nodiscard]] detail::ResultOf<X> name(const X &x, double a) { \
        return name(x, detail::constant(x.dtype(), a));                                  \
    }
#define NDPOOL_HPP_SCALAR(name)                                              \
    NDPOOL_HPP_PAIR(name)                                                    \
    NDPOOL_HPP_EAGER(name##_scalar, (const Tensor &x, double a), x.get(), a) \
    NDPOOL_HPP_LAZY(name##_scalar, (const Expr &x, double a), x.get(), a)    \
    template <typename X> [[nodiscard]] detail::ResultOf<X> name(const X &x, double a) { return name##_scalar(x, a); }

NDPOOL_HPP_UNARY(erf) NDPOOL_HPP_UNARY(erfc) NDPOOL_HPP_UNARY(abs) NDPOOL_HPP_UNARY(neg) NDPOOL_HPP_UNARY(sqr)
NDPOOL_HPP_UNARY(sqrt) NDPOOL_HPP_UNARY(cbrt) NDPOOL_HPP_UNARY(reci) NDPOOL_HPP_UNARY(sin) NDPOOL_HPP_UNARY(cos)
NDPOOL_HPP_UNARY(tan) NDPOOL_HPP_UNARY(asin) NDPOOL_HPP_UNARY(acos) NDPOOL_HPP_UNARY(atan) NDPOOL_HPP_UNARY(sinh)
NDPOOL_HPP_UNARY(cosh) NDPOOL_HPP_UNARY(tanh) NDPOOL_HPP_UNARY(asinh) NDPOOL_HPP_UNARY(acosh) NDPOOL_HPP_UNARY(atanh)
NDPOOL_HPP_UNARY(atanpi) NDPOOL_HPP_UNARY(sinpi) NDPOOL_HPP_UNARY(cospi) NDPOOL_HPP_UNARY(tanpi) NDPOOL_HPP_UNARY(floor)
NDPOOL_HPP_UNARY(ceil) NDPOOL_HPP_UNARY(round) NDPOOL_HPP_UNARY(exp) NDPOOL_HPP_UNARY(exp2) NDPOOL_HPP_UNARY(exp10)
NDPOOL_HPP_UNARY(expm1) NDPOOL_HPP_UNARY(log) NDPOOL_HPP_UNARY(log2) NDPOOL_HPP_UNARY(log10) NDPOOL_HPP_UNARY(log1p)
NDPOOL_HPP_UNARY(logb) NDPOOL_HPP_UNARY(relu) NDPOOL_HPP_UNARY(signum) NDPOOL_HPP_UNARY(sigmoid)
NDPOOL_HPP_UNARY(softplus) NDPOOL_HPP_UNARY(softsign) NDPOOL_HPP_UNARY(gelu) NDPOOL_HPP_UNARY(silu)
NDPOOL_HPP_UNARY(isnan)
NDPOOL_HPP_BINARY(min2) NDPOOL_HPP_BINARY(max2) NDPOOL_HPP_BINARY(hypot)
NDPOOL_HPP_SCALAR(add) NDPOOL_HPP_SCALAR(sub) NDPOOL_HPP_SCALAR(mul) NDPOOL_HPP_SCALAR(div)
NDPOOL_HPP_SCALAR(pow) NDPOOL_HPP_SCALAR(fmod) NDPOOL_HPP_SCALAR(atan2) NDPOOL_HPP_SCALAR(atan2pi)
NDPOOL_HPP_SCALAR(lt) NDPOOL_HPP_SCALAR(le) NDPOOL_HPP_SCALAR(gt) NDPOOL_HPP_SCALAR(ge)
NDPOOL_HPP_SCALAR(eq) NDPOOL_HPP_SCALAR(ne)
NDPOOL_HPP_EAGER(where, (const Tensor &mask, const Tensor &x, const Tensor &y), mask.get(), x.get(), y.get())
NDPOOL_HPP_LAZY(where, (const Expr &mask, const Expr &x, const Expr &y), mask.get(), x.get(), y.get())
template <typename Mask, typename X, typename Y>
[[nodiscard]] detail::IfMixed<Mask, X, Y> where(const Mask &mask, const X &x, const Y &y) {
    return where(Expr(mask), Expr(x), Expr(y));
}
NDPOOL_HPP_EAGER(clamp, (const Tensor &x, double low, double high), x.get(), low, high)
NDPOOL_HPP_LAZY(clamp, (const Expr &x, double low, double high), x.get(), low, high)

// The axes of a reduction. None means all, and a negative one counts from the end.
using Axes = std::vector<int>;

namespace detail {

inline int count(const Axes &axes) { return static_cast<int>(axes.size()); }

inline bool is_integer(ndpool_dtype dtype) {
    return (dtype >= NDPOOL_INT64 && dtype <= NDPOOL_UINT8) || dtype == NDPOOL_UINT16;
}

}  // namespace detail

// Each has a form with `out`, one that returns a new tensor, and a lazy one. `name` may be in parentheses, which keeps it
// from the macros of windows.h.
#define NDPOOL_HPP_STATISTIC(name, function, result_dtype)                                                            \
    inline void name(const Tensor &out, const Tensor &x, const Axes &axes, uint32_t flags = 0,                        \
                     ndpool_state *s = nullptr) {                                                                     \
        check(tensor_##function(s, out.get(), x.get(), detail::count(axes), axes.data(), flags), s);                  \
    }                                                                                                                 \
    [[nodiscard]] inline Tensor name(const Tensor &x, const Axes &axes = {}, uint32_t flags = 0,                      \
                                     ndpool_state *s = nullptr) {                                                     \
        Tensor out(result_dtype);                                                                                     \
        name(out, x, axes, flags, s);                                                                                 \
        return out;                                                                                                   \
    }                                                                                                                 \
    [[nodiscard]] inline Expr name(const Expr &x, const Axes &axes = {}, uint32_t flags = 0) {                        \
        return Expr(ndpool_expr_##function(nullptr, x.get(), detail::count(axes), axes.data(), flags));               \
    }
NDPOOL_HPP_STATISTIC(sum, sum, detail::is_integer(x.dtype()) ? NDPOOL_INT64 : x.dtype())
NDPOOL_HPP_STATISTIC(mean, mean, x.dtype())
NDPOOL_HPP_STATISTIC((max), max, x.dtype())
NDPOOL_HPP_STATISTIC((min), min, x.dtype())
NDPOOL_HPP_STATISTIC(var, var, x.dtype())
NDPOOL_HPP_STATISTIC(stddev, std, x.dtype())
NDPOOL_HPP_STATISTIC(logsumexp, logsumexp, x.dtype())

inline void norm(const Tensor &out, const Tensor &x, const Axes &axes, uint32_t flags = 0, double p = 2,
                 ndpool_state *s = nullptr) {
    check(tensor_norm(s, out.get(), x.get(), detail::count(axes), axes.data(), flags, p), s);
}
[[nodiscard]] inline Tensor norm(const Tensor &x, const Axes &axes = {}, uint32_t flags = 0, double p = 2,
                                 ndpool_state *s = nullptr) {
    Tensor out(x.dtype());
    norm(out, x, axes, flags, p, s);
    return out;
}
NDPOOL_HPP_LAZY(norm, (const Expr &x, const Axes &axes = {}, uint32_t flags = 0, double p = 2), x.get(),
                detail::count(axes), axes.data(), flags, p)

#define NDPOOL_HPP_POSITION(name)                                                                                    \
    inline void name(const Tensor &out, const Tensor &x, int axis, uint32_t flags = 0, ndpool_state *s = nullptr) {  \
        check(tensor_##name(s, out.get(), x.get(), axis, flags), s);                                                 \
    }                                                                                                                \
    [[nodiscard]] inline Tensor name(const Tensor &x, int axis, uint32_t flags = 0, ndpool_state *s = nullptr) {     \
        Tensor out(NDPOOL_INT64);                                                                                    \
        name(out, x, axis, flags, s);                                                                                \
        return out;                                                                                                  \
    }
NDPOOL_HPP_POSITION(argmax)
NDPOOL_HPP_POSITION(argmin)

struct TopK {
    Tensor values, indices;
};

inline void topk(const Tensor &values, const Tensor &indices, const Tensor &x, int axis, int64_t k,
                 ndpool_state *s = nullptr) {
    check(tensor_topk(s, values.get(), indices.get(), x.get(), axis, k), s);
}
[[nodiscard]] inline TopK topk(const Tensor &x, int axis, int64_t k, ndpool_state *s = nullptr) {
    TopK top{Tensor(x.dtype()), Tensor(NDPOOL_INT64)};
    topk(top.values, top.indices, x, axis, k, s);
    return top;
}

NDPOOL_HPP_EAGER(softmax, (const Tensor &x, int axis), x.get(), axis)
NDPOOL_HPP_LAZY(softmax, (const Expr &x, int axis), x.get(), axis)
NDPOOL_HPP_EAGER(log_softmax, (const Tensor &x, int axis), x.get(), axis)
NDPOOL_HPP_LAZY(log_softmax, (const Expr &x, int axis), x.get(), axis)

// A weight or a bias, or `{}` for none.
template <typename T> struct Weight : std::optional<T> {
    Weight() = default;
    template <typename U, std::enable_if_t<std::is_convertible_v<const U &, T>, int> = 0>
    Weight(const U &given) : std::optional<T>(std::in_place, given) {}
    auto get() const { return *this ? (*this)->get() : nullptr; }
};

NDPOOL_HPP_EAGER(layer_norm,
                 (const Tensor &x, int naxes, const Weight<Tensor> &weight, const Weight<Tensor> &bias, double epsilon),
                 x.get(), naxes, weight.get(), bias.get(), epsilon)
NDPOOL_HPP_LAZY(layer_norm,
                (const Expr &x, int naxes, const Weight<Expr> &weight, const Weight<Expr> &bias, double epsilon),
                x.get(), naxes, weight.get(), bias.get(), epsilon)
NDPOOL_HPP_EAGER(rms_norm, (const Tensor &x, int naxes, const Weight<Tensor> &weight, double epsilon), x.get(), naxes,
                 weight.get(), epsilon)
NDPOOL_HPP_LAZY(rms_norm, (const Expr &x, int naxes, const Weight<Expr> &weight, double epsilon), x.get(), naxes,
                weight.get(), epsilon)

// An ndpool_filter, set by name: Filter({5, 5}).border(NDPOOL_BORDER_REFLECT). The sizes cover the leading axes.
class Filter {
public:
    // Centred, with a shrinking border.
    explicit Filter(const Sizes &sizes) {
        if (sizes.size() > std::size(filter_.size))
            throw Error(NDPOOL_ERROR_SHAPE, "Filter: got " + std::to_string(sizes.size()) + " sizes, takes up to 16");
        std::copy(sizes.begin(), sizes.end(), filter_.size);
    }
    explicit Filter(std::initializer_list<int64_t> sizes) : Filter(Sizes(sizes)) {}

    Filter border(int32_t border) const { return with(&ndpool_filter::border, border); }
    Filter constant(double fill) const { return border(NDPOOL_BORDER_CONSTANT).with(&ndpool_filter::fill, fill); }
    Filter min_count(int64_t count) const { return with(&ndpool_filter::min_count, count); }
    Filter trailing() const { return with_flag(NDPOOL_TRAILING); }
    Filter skip_nan() const { return with_flag(NDPOOL_SKIP_NAN); }
    Filter unbiased() const { return with_flag(NDPOOL_UNBIASED); }
    Filter round_half_away() const { return with_flag(NDPOOL_ROUND_HALF_AWAY); }

    const ndpool_filter *get() const noexcept { return &filter_; }

private:
    template <typename T> Filter with(T ndpool_filter::*field, T value) const {
        Filter changed = *this;
        changed.filter_.*field = value;
        return changed;
    }

    Filter with_flag(uint32_t flag) const { return with(&ndpool_filter::flags, filter_.flags | flag); }

    ndpool_filter filter_{};
};

NDPOOL_HPP_EAGER(max_filter, (const Tensor &x, const Filter &filter), x.get(), filter.get())
NDPOOL_HPP_EAGER(min_filter, (const Tensor &x, const Filter &filter), x.get(), filter.get())
NDPOOL_HPP_EAGER(sum_filter, (const Tensor &x, const Filter &filter), x.get(), filter.get())
NDPOOL_HPP_EAGER(mean_filter, (const Tensor &x, const Filter &filter), x.get(), filter.get())
NDPOOL_HPP_EAGER(var_filter, (const Tensor &x, const Filter &filter), x.get(), filter.get())
NDPOOL_HPP_EAGER(std_filter, (const Tensor &x, const Filter &filter), x.get(), filter.get())
NDPOOL_HPP_EAGER(median_filter, (const Tensor &x, const Filter &filter), x.get(), filter.get())

namespace detail {

inline const int64_t *pads(const char *name, const Sizes &list, const Tensor &x) {
    static const int64_t none = 0;
    if (list.size() != x.sizes().size())
        throw Error(NDPOOL_ERROR_SHAPE, std::string("pad: ") + name + " has " + std::to_string(list.size()) +
                                            " entries, but x has " + std::to_string(x.sizes().size()) + " axes");
    return list.empty() ? &none : list.data();
}

}  // namespace detail

NDPOOL_HPP_EAGER(pad, (const Tensor &x, const Sizes &before, const Sizes &after, int32_t border, double fill = 0),
                 x.get(), detail::pads("before", before, x), detail::pads("after", after, x), border, fill)
NDPOOL_HPP_EAGER(flip, (const Tensor &x, const Axes &axes), x.get(), detail::count(axes), axes.data())

// Operators are lazy, even on tensors.
#define NDPOOL_HPP_OPERATOR(symbol, name)                                            \
    inline Expr operator symbol(const Expr &x, const Expr &y) { return name(x, y); } \
    inline Expr operator symbol(const Expr &x, double a) { return name##_scalar(x, a); }
NDPOOL_HPP_OPERATOR(+, add) NDPOOL_HPP_OPERATOR(-, sub) NDPOOL_HPP_OPERATOR(*, mul) NDPOOL_HPP_OPERATOR(/, div)
inline Expr operator-(const Expr &x) { return neg(x); }

// A number on the left goes in as a scalar where it can, since an element of a half type would round it.
inline Expr operator+(double a, const Expr &y) { return y + a; }
inline Expr operator-(double a, const Expr &y) {
    // Negating an integer would saturate.
    return detail::is_integer(y.dtype()) ? sub(a, y) : -y + a;
}
inline Expr operator*(double a, const Expr &y) { return y * a; }
inline Expr operator/(double a, const Expr &y) {
    const Tensor dividend(y.dtype(), {1});
    const double magnitude = std::fabs(a), in_range = std::clamp(magnitude, 0x1p-14, 65504.0);
    if (y.dtype() != NDPOOL_FLOAT16 || !std::isnormal(a) || in_range == magnitude) {
        dividend.fill(a);
        return dividend / y;
    }
    // float16 cannot hold `a`, so the nearest normal value is divided, and a scalar makes up the rest.
    dividend.fill(in_range);
    return dividend / y * (a / in_range);
}

#undef NDPOOL_HPP_LIST
#undef NDPOOL_HPP_EAGER
#undef NDPOOL_HPP_LAZY
#undef NDPOOL_HPP_EXTREME
#undef NDPOOL_HPP_UNARY
#undef NDPOOL_HPP_PAIR
#undef NDPOOL_HPP_BINARY
#undef NDPOOL_HPP_SCALAR
#undef NDPOOL_HPP_STATISTIC
#undef NDPOOL_HPP_POSITION
#undef NDPOOL_HPP_OPERATOR

// The typed forms of the four fill_ functions, with the arguments of Arm Compute Library's templates.
inline namespace addressing {

template <typename T>
void fill_pointer_array(T **dest, unsigned array_rows, unsigned array_cols, T *base_ptr, size_t ld_row, size_t ld_col,
                        T *pad_buffer, unsigned pad_top, unsigned valid_rows, unsigned pad_left, unsigned valid_cols) {
    using Plain = std::remove_const_t<T>;
    check(::fill_pointer_array(sizeof(T), reinterpret_cast<void **>(const_cast<Plain **>(dest)), array_rows, array_cols,
                               const_cast<Plain *>(base_ptr), ld_row, ld_col, const_cast<Plain *>(pad_buffer), pad_top,
                               valid_rows, pad_left, valid_cols));
}

template <typename T>
void fill_pointer_array_generic_kernel(T **dest, unsigned output_rows, unsigned output_cols, unsigned kernel_rows,
                                       unsigned kernel_cols, unsigned stride_rows, unsigned stride_cols, T *base_ptr,
                                       size_t ld_row, size_t ld_col, T *pad_buffer, unsigned pad_top,
                                       unsigned valid_rows, unsigned pad_left, unsigned valid_cols) {
    using Plain = std::remove_const_t<T>;
    check(::fill_pointer_array_generic_kernel(sizeof(T), reinterpret_cast<void **>(const_cast<Plain **>(dest)),
                                              output_rows, output_cols, kernel_rows, kernel_cols, stride_rows,
                                              stride_cols, const_cast<Plain *>(base_ptr), ld_row, ld_col,
                                              const_cast<Plain *>(pad_buffer), pad_top, valid_rows, pad_left,
                                              valid_cols));
}

template <typename T>
void fill_nchw_patch_array(const T **dest_row_pointers, T *dest_patch, unsigned patch_rows, unsigned patch_cols,
                           const T *src_ptr, size_t ld_row, size_t ld_col, const T *pad_row, unsigned pad_top,
                           unsigned valid_rows, unsigned pad_left, unsigned valid_cols) {
    check(::fill_nchw_patch_array(sizeof(T), reinterpret_cast<const void **>(dest_row_pointers), dest_patch, patch_rows,
                                  patch_cols, src_ptr, ld_row, ld_col, pad_row, pad_top, valid_rows, pad_left,
                                  valid_cols));
}

template <typename T>
void fill_patch_array_generic_kernel(const T **dest_pointers, T *dest_patch, unsigned output_rows, unsigned output_cols,
                                     unsigned kernel_rows, unsigned kernel_cols, unsigned stride_rows,
                                     unsigned stride_cols, const T *src_ptr, size_t ld_row, size_t ld_col,
                                     const T *pad_row, unsigned pad_top, unsigned valid_rows, unsigned pad_left,
                                     unsigned valid_cols) {
    check(::fill_patch_array_generic_kernel(sizeof(T), reinterpret_cast<const void **>(dest_pointers), dest_patch,
                                            output_rows, output_cols, kernel_rows, kernel_cols, stride_rows,
                                            stride_cols, src_ptr, ld_row, ld_col, pad_row, pad_top, valid_rows,
                                            pad_left, valid_cols));
}

}  // namespace addressing
}  // namespace ndpool

#endif  // NDPOOL_HPP
