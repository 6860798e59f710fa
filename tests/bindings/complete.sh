#!/bin/bash
# Usage: complete.sh cpp|ocaml|haskell. Compares the functions that a binding lists with those of ndpool.h.
set -euo pipefail

same() { diff <(sort <<<"$1") <(sort <<<"$2") && test -n "$1"; }

# The functions that each binding lists in a table, which are those of tensors and at most one number.
elementwise=$(sed -nE 's/.* \*ndpool_expr_(\w+)\([^,]*(, const [a-z_ ]*\*[xy])+(, double a)?\);/\1/p' include/ndpool.h | grep -vx eval)
# Any other that computes must be called by name.
others=$(sed -nE 's/^ndpool_status (tensor_\w+)\(.*\*x, .*/\1/p; s/.* \*(ndpool_expr_\w+)\(.*\*x, .*/\1/p' include/ndpool.h |
    grep -vxE "(tensor|ndpool_expr)_($(paste -sd'|' <<<"$elementwise"))")
calls_others() { same "$others" "$(grep -oE '\w+' | sort -u | grep -xF "$others")"; }
others+=$'\ntensor_load_npy\ntensor_save_npy\ntensor_format'
pooling=$(sed -nE 's/^ndpool_status (tensor_\w*pool(_backward|_quantized)?)\(.*/\1/p' include/ndpool.h)
pooling_calls() { grep -oE 'tensor_\w*pool(_backward|_quantized)?\b' | sort -u; }

case $1 in
cpp)
    same "$pooling" "$(c++ -std=c++17 -E include/ndpool.hpp | grep -oE 'check\(\w+' | pooling_calls)"
    c++ -std=c++17 -E include/ndpool.hpp | sed -n '/^namespace ndpool/,$p' | calls_others
    same "$elementwise" "$(grep -E '^NDPOOL_HPP_' include/ndpool.hpp | grep -oE '(UNARY|BINARY|SCALAR)\(\w+\)' |
        sed -E 's/SCALAR\((.*)\)/\1\n\1_scalar/; s/.*ARY\((.*)\)/\1/')"
    ;;
ocaml)
    src=bindings/ocaml/src
    same "$pooling" "$(pooling_calls < $src/pool.c)"
    # Its elementwise functions are all lazy.
    others=$(grep -vx tensor_where <<<"$others")
    cat $src/*.c | grep -v '^#include' | cc -E -P - | calls_others
    same "$elementwise" "$(sed -nE '/^external where /d; s/^external (\w*)(_scalar)? : t .* = "ndpool_ml_expr_\1"$/\1\2/p' $src/ndpool_expr.ml)"
    same "$(sed -nE 's/^ndpool_status ((float|complex)(32|64)_\w*)\(.*/\1/p' include/ndpool.h)" \
        "$(sed -n 's/^let owl_\(\w*\)_ndarray_\(\w*\) x = \2 Bigarray.\1 x$/\1_\2/p' $src/ndpool_flat.ml)"
    test "$(grep -cE '^let _?owl_' $src/ndpool_flat.ml)" = 53
    ;;
haskell)
    cd bindings/haskell
    same "$pooling" "$(pooling_calls < src/Ndpool/Internal/Pool.hs)"
    find src -name '*.hs' -exec cat {} + | calls_others
    same "$elementwise" "$(sed -nE 's/^SCALAR\((\w+)Scalar, tensor_\1_scalar, ndpool_expr_\1_scalar, .*/\1_scalar/p
        s/^[A-Z]*ARY\((\w+), tensor_\1, ndpool_expr_\1, .*/\1/p' include/functions.inc)"
    # TH has 71 functions, and the tests call each.
    exported=$(sed '/) where/q' include/th_tensor.inc | grep -oE '\bc_\w+')
    test "$(wc -l <<<"$exported")" = 71
    same "$exported" "$(grep -ohE '\bc_\w+' test/Raw.hs | sort -u | grep -xF "$exported")"
    ;;
*) exit 2 ;;
esac
