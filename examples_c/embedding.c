// The tail of a sentence embedder: token vectors and a mask become one unit vector for each sentence.

#include <ndpool.h>
#include <stdio.h>
#include <stdlib.h>

enum { SENTENCES = 2, TOKENS = 3, FEATURES = 4 };

int main(void) {
    float tokens[SENTENCES][TOKENS][FEATURES] = {
        {{1, 0, 2, 0}, {5, 0, 6, 0}, {9, 9, 9, 9}},
        {{0, 1, 0, 3}, {0, 2, 0, 4}, {0, 12, 0, 29}},
    };
    float mask[SENTENCES][TOKENS] = {{1, 1, 0}, {1, 1, 1}};  // The first sentence ends in padding.

    const int64_t sizes[] = {SENTENCES, TOKENS, FEATURES}, mask_sizes[] = {SENTENCES, TOKENS, 1};
    ndpool_tensor *x = tensor_new_with_data(NULL, NDPOOL_FLOAT32, tokens, 3, sizes, NULL, NULL, NULL);
    ndpool_tensor *weights = tensor_new_with_data(NULL, NDPOOL_FLOAT32, mask, 3, mask_sizes, NULL, NULL, NULL);
    ndpool_tensor *embeddings = tensor_new(NULL, NDPOOL_FLOAT32);

    // The product is never stored: it is computed a block at a time, as the sum reads it.
    const int over_tokens = 1, over_features = -1;
    ndpool_expr *vectors = ndpool_expr_of_tensor(NULL, x), *kept = ndpool_expr_of_tensor(NULL, weights);
    ndpool_expr *masked = ndpool_expr_mul(NULL, vectors, kept);
    ndpool_expr *total = ndpool_expr_sum(NULL, masked, 1, &over_tokens, 0);
    ndpool_expr *count = ndpool_expr_sum(NULL, kept, 1, &over_tokens, 0);
    ndpool_expr *mean = ndpool_expr_div(NULL, total, count);
    ndpool_expr *length = ndpool_expr_norm(NULL, mean, 1, &over_features, NDPOOL_KEEP_AXES, 2);
    ndpool_expr *unit = ndpool_expr_div(NULL, mean, length);

    // A builder that fails gives NULL, and its error comes out here.
    const ndpool_status status = ndpool_expr_to_tensor(NULL, embeddings, unit);
    if (status != NDPOOL_OK) fprintf(stderr, "%s\n", ndpool_last_error(NULL));
    for (int sentence = 0; sentence < SENTENCES && status == NDPOOL_OK; sentence++) {
        for (int feature = 0; feature < FEATURES; feature++) {
            printf("%.3f%c", tensor_get2d(NULL, embeddings, sentence, feature), feature + 1 < FEATURES ? ' ' : '\n');
        }
    }

    ndpool_expr *steps[] = {vectors, kept, masked, total, count, mean, length, unit};
    for (size_t step = 0; step < sizeof steps / sizeof *steps; step++) ndpool_expr_release(steps[step]);
    tensor_release(embeddings);
    tensor_release(weights);
    tensor_release(x);
    return status == NDPOOL_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
