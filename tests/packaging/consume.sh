#!/bin/bash
# Usage: consume.sh PREFIX VERSION. Builds and runs an outside program, shared and static, with each build system.
set -euo pipefail
prefix=$1 version=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$(dirname "$0")/consumer" "$work"
cd "$work/consumer"
unset LD_LIBRARY_PATH

mkdir pkg-config
(
    export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
    "${CC:-cc}" main.c -o pkg-config/shared $(pkg-config --cflags --libs ndpool) \
        -Wl,-rpath,"$(pkg-config --variable=libdir ndpool)"
    "${CC:-cc}" -static main.c -o pkg-config/static $(pkg-config --static --cflags --libs ndpool)
    meson setup meson && meson compile -C meson
) >log 2>&1 || { cat log; exit 1; }
{ cmake -S . -B cmake -G Ninja -DCMAKE_PREFIX_PATH="$prefix" && cmake --build cmake; } >log 2>&1 || { cat log; exit 1; }

for tool in pkg-config cmake meson; do
    for program in $tool/shared $tool/static; do
        test "$($program)" = "$version 5 9 1" || { echo "$program gave the wrong result"; exit 1; }
    done
    [[ $(ldd $tool/shared) == *"=> $prefix/"* ]] || { echo "$tool/shared does not load from $prefix"; exit 1; }
    [[ $(readelf -d $tool/static) != *libndpool* ]] || { echo "$tool/static needs the shared library"; exit 1; }
done
[[ $(readelf -d pkg-config/static) != *NEEDED* ]]
echo "pkg-config, CMake and Meson: passed with $prefix"
