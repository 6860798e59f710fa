#!/bin/sh
# Installs as for macOS and Windows, with empty files in place of the libraries. It shows where each file goes and what
# pkg-config and CMake then say, and nothing about linking.
set -eu
work=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$work"' EXIT
prefix=$work/prefix

cat > "$work/CMakeLists.txt" <<'END'
cmake_minimum_required(VERSION 3.16)
project(probe NONE)
find_package(ndpool REQUIRED)
foreach(property IMPORTED_LOCATION IMPORTED_IMPLIB IMPORTED_SONAME INTERFACE_INCLUDE_DIRECTORIES)
  get_target_property(value ndpool::ndpool ${property})
  if(value)
    message("${value}")
  endif()
endforeach()
END

expect() {
    test "$(echo $1)" = "$2" || { echo "$target: got '$(echo $1)' instead of '$2'"; exit 1; }
}

# Usage: check TARGET BUILT_FILES LIBDIR INSTALLED_LIBRARIES LINK_FLAGS CMAKE_PROPERTIES
check() {
    target=$1 libdir=$prefix/$3
    mkdir -p "$work/target/$target/release/archive"
    (cd "$work/target/$target/release" && touch $2)
    make="$MAKE -s -o build -o archive CARGO_BUILD_TARGET=$target CARGO_TARGET_DIR=$work/target PREFIX=$prefix/"
    $make install LIBDIR="$prefix/./x/../$3"
    expect "$(cd "$prefix" && find -L . -type f ! -path '*/cmake/*' ! -name '*.pc' ! -name '*.h*' | LC_ALL=C sort)" "$4"
    flags=$(PKG_CONFIG_PATH="$libdir/pkgconfig" pkg-config --define-variable=prefix=/p --cflags --libs ndpool)
    expect "$flags" "-I/p/include $5"
    expect "$(cmake -S "$work" -B "$work/$target" -Dndpool_DIR="$libdir/cmake/ndpool" 2>&1 > /dev/null)" \
        "$6 $prefix/include"
    $make uninstall LIBDIR="$libdir"
    expect "$(find "$prefix" ! -type d)" ""
}

soname=libndpool.$ABI_VERSION.dylib versioned=libndpool.$VERSION.dylib
check aarch64-apple-darwin "libndpool.dylib archive/libndpool.a" lib \
    "$(printf './lib/%s\n' "$soname" "$versioned" libndpool.a libndpool.dylib | LC_ALL=C sort | xargs)" \
    "-L/p/lib -lndpool -Wl,-rpath,/p/lib" "$prefix/lib/$versioned @rpath/$soname"
check x86_64-pc-windows-msvc "ndpool.dll ndpool.dll.lib" lib/x64 "./bin/ndpool.dll ./lib/x64/ndpool.lib" \
    "-L/p/lib/x64 -lndpool" "$prefix/bin/ndpool.dll $prefix/lib/x64/ndpool.lib"
check x86_64-pc-windows-gnu "ndpool.dll libndpool.dll.a" lib "./bin/ndpool.dll ./lib/libndpool.dll.a" \
    "-L/p/lib -lndpool" "$prefix/bin/ndpool.dll $prefix/lib/libndpool.dll.a"
