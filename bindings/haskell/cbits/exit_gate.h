// The calls that the end of the program waits for. Ndpool.Internal.Exit says why.

#ifndef NDPOOL_HS_EXIT_GATE_H
#define NDPOOL_HS_EXIT_GATE_H

#include <ndpool.h>

// Counts a call as running. Gives 0, and counts nothing, once the gate is closed.
int ndpool_hs_enter(void);
void ndpool_hs_leave(void);

// The finalizer that closes the gate and waits for the running calls. It takes the result of ndpool_hs_process.
void ndpool_hs_close(void *process);
int ndpool_hs_is_closed(void);

// A token for this process, unlike that of the parent that forked it.
void *ndpool_hs_process(void);

// Whether this process has a thread that holds the finalizer.
int ndpool_hs_is_watched(void);
void ndpool_hs_set_watched(void);

// Gives 0 in place of the call once the gate is closed. GHC compiles C with gcc or clang, which both have this syntax.
#define GATED(call)                  \
    ({                               \
        __typeof__(call) result = 0; \
        if (ndpool_hs_enter()) {     \
            result = call;           \
            ndpool_hs_leave();       \
        }                            \
        result;                      \
    })

#define gated_ndpool_device_count() GATED(ndpool_device_count())
#define gated_ndpool_state_set_device(...) GATED(ndpool_state_set_device(__VA_ARGS__))
#define gated_ndpool_expr_eval(...) GATED(ndpool_expr_eval(__VA_ARGS__))
#define gated_ndpool_expr_to_tensor(...) GATED(ndpool_expr_to_tensor(__VA_ARGS__))
#define gated_tensor_fill(...) GATED(tensor_fill(__VA_ARGS__))
#define gated_tensor_save_npy(...) GATED(tensor_save_npy(__VA_ARGS__))
#define gated_tensor_copy(...) GATED(tensor_copy(__VA_ARGS__))
#define gated_tensor_free_copy_to(...) GATED(tensor_free_copy_to(__VA_ARGS__))
#define gated_tensor_new_clone(...) GATED(tensor_new_clone(__VA_ARGS__))
#define gated_tensor_new_contiguous(...) GATED(tensor_new_contiguous(__VA_ARGS__))
#define gated_tensor_max_pool(...) GATED(tensor_max_pool(__VA_ARGS__))
#define gated_tensor_min_pool(...) GATED(tensor_min_pool(__VA_ARGS__))
#define gated_tensor_avg_pool(...) GATED(tensor_avg_pool(__VA_ARGS__))
#define gated_tensor_avg_pool_quantized(...) GATED(tensor_avg_pool_quantized(__VA_ARGS__))
#define gated_tensor_lp_pool(...) GATED(tensor_lp_pool(__VA_ARGS__))
#define gated_tensor_max_pool_backward(...) GATED(tensor_max_pool_backward(__VA_ARGS__))
#define gated_tensor_min_pool_backward(...) GATED(tensor_min_pool_backward(__VA_ARGS__))
#define gated_tensor_avg_pool_backward(...) GATED(tensor_avg_pool_backward(__VA_ARGS__))
#define gated_tensor_lp_pool_backward(...) GATED(tensor_lp_pool_backward(__VA_ARGS__))
#define gated_tensor_max_unpool(...) GATED(tensor_max_unpool(__VA_ARGS__))
#define gated_tensor_max_unpool_backward(...) GATED(tensor_max_unpool_backward(__VA_ARGS__))
#define gated_tensor_sum(...) GATED(tensor_sum(__VA_ARGS__))
#define gated_tensor_mean(...) GATED(tensor_mean(__VA_ARGS__))
#define gated_tensor_max(...) GATED(tensor_max(__VA_ARGS__))
#define gated_tensor_min(...) GATED(tensor_min(__VA_ARGS__))
#define gated_tensor_var(...) GATED(tensor_var(__VA_ARGS__))
#define gated_tensor_std(...) GATED(tensor_std(__VA_ARGS__))
#define gated_tensor_logsumexp(...) GATED(tensor_logsumexp(__VA_ARGS__))
#define gated_tensor_norm(...) GATED(tensor_norm(__VA_ARGS__))
#define gated_tensor_argmax(...) GATED(tensor_argmax(__VA_ARGS__))
#define gated_tensor_argmin(...) GATED(tensor_argmin(__VA_ARGS__))
#define gated_tensor_topk(...) GATED(tensor_topk(__VA_ARGS__))
#define gated_tensor_softmax(...) GATED(tensor_softmax(__VA_ARGS__))
#define gated_tensor_log_softmax(...) GATED(tensor_log_softmax(__VA_ARGS__))
#define gated_tensor_layer_norm(...) GATED(tensor_layer_norm(__VA_ARGS__))
#define gated_tensor_rms_norm(...) GATED(tensor_rms_norm(__VA_ARGS__))
#define gated_tensor_max_filter(...) GATED(tensor_max_filter(__VA_ARGS__))
#define gated_tensor_min_filter(...) GATED(tensor_min_filter(__VA_ARGS__))
#define gated_tensor_sum_filter(...) GATED(tensor_sum_filter(__VA_ARGS__))
#define gated_tensor_mean_filter(...) GATED(tensor_mean_filter(__VA_ARGS__))
#define gated_tensor_var_filter(...) GATED(tensor_var_filter(__VA_ARGS__))
#define gated_tensor_std_filter(...) GATED(tensor_std_filter(__VA_ARGS__))
#define gated_tensor_median_filter(...) GATED(tensor_median_filter(__VA_ARGS__))
#define gated_tensor_pad(...) GATED(tensor_pad(__VA_ARGS__))
#define gated_tensor_flip(...) GATED(tensor_flip(__VA_ARGS__))
#define gated_tensor_where(...) GATED(tensor_where(__VA_ARGS__))
#define gated_tensor_clamp(...) GATED(tensor_clamp(__VA_ARGS__))

// The elementwise functions come by their address.
typedef ndpool_status ndpool_hs_unary(ndpool_state *, ndpool_tensor *, const ndpool_tensor *);
typedef ndpool_status ndpool_hs_binary(ndpool_state *, ndpool_tensor *, const ndpool_tensor *, const ndpool_tensor *);
typedef ndpool_status ndpool_hs_scalar(ndpool_state *, ndpool_tensor *, const ndpool_tensor *, double);

#define gated_unary(function, ...) GATED(((ndpool_hs_unary *)function)(__VA_ARGS__))
#define gated_binary(function, ...) GATED(((ndpool_hs_binary *)function)(__VA_ARGS__))
#define gated_scalar(function, ...) GATED(((ndpool_hs_scalar *)function)(__VA_ARGS__))

#endif
