#!/bin/sh
# Installs by way of DESTDIR, builds programs from the installed files alone, shared and static, and uninstalls.
set -eux
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix=$work/prefix

$MAKE -s install PREFIX="$prefix" DESTDIR="$work/stage"
test ! -e "$prefix"
mv "$work/stage$prefix" "$prefix"
test -z "$(find "$prefix" -type l -lname '/*')"

cp c_tests/storage.c c_tests/check.h "$work"
export PKG_CONFIG_PATH="$prefix/lib/pkgconfig"
$CC "$work/storage.c" -o "$work/shared" $(pkg-config --cflags --libs ndpool)
readelf -d "$work/shared" | grep -F "[$SONAME]"
LD_LIBRARY_PATH="$prefix/lib" "$work/shared"
$CC -static "$work/storage.c" -o "$work/static" $(pkg-config --static --cflags --libs ndpool)

# The archive defines what the shared library exports, which tests/abi holds to the header, and nothing else.
archive=$prefix/lib/libndpool.a
defined() { nm --defined-only --extern-only --portability "$@" | awk 'NF > 1 { print $1 }' | sort; }
defined --dynamic "$prefix/lib/libndpool.so" > "$work/exports"
grep -qx tensor_new "$work/exports"
defined "$archive" | diff "$work/exports" -

# The other archive comes after libm, or it would lend the host a `sqrt` of its own.
rustc --edition 2024 --crate-type staticlib -O tests/install/neighbour.rs -o "$work/libneighbour.a"
link_neighbours() { $CC -Ic_tests $(pkg-config --cflags ndpool) tests/install/neighbours.c -o "$work/neighbours" "$@"; }
link_neighbours "$archive" -lm "$work/libneighbour.a" -lpthread -ldl
"$work/neighbours"
link_neighbours -lm "$work/libneighbour.a" "$archive" -lm -lpthread -ldl
"$work/neighbours"

# A plugin that holds the archive has no linker option to keep it loaded.
$CC -shared -u tensor_new "$archive" -o "$work/plugin.so" -lpthread -lm -ldl
$CC -D_GNU_SOURCE -pthread $(pkg-config --cflags ndpool) tests/host/reload.c -o "$work/reload" -ldl
NDPOOL_NUM_THREADS=3 "$work/reload" "$work/plugin.so"

$MAKE -s uninstall PREFIX="$prefix"
test -z "$(find "$prefix" ! -type d)"
"$work/static"
