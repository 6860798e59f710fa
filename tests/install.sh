#!/bin/sh
# Installs by way of DESTDIR, builds a program from the installed files alone, shared and static, and uninstalls.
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

$MAKE -s uninstall PREFIX="$prefix"
test -z "$(find "$prefix" ! -type d)"
"$work/static"
