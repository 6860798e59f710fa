#!/bin/bash
# Usage: run.sh ARCHIVE VERSION RELEASE. Installs HEAD from the archive and from a clone, deletes both, and builds
# outside programs against each prefix. RELEASE is the checkout's build, which must be up to date.
set -euo pipefail
archive=$1 version=$2 release=$3
consume=$(dirname "$0")/consume.sh
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

tar -xzf "$archive" -C "$work"
mv "$work/ndpool-$version" "$work/archive"
git -c advice.detachedHead=false clone --quiet . "$work/clone"
diff -r --exclude=.git "$work/archive" "$work/clone"

# The crate takes minutes to compile, so equal sources share one build: these two, and the checkout if it has no edits.
# Cargo reuses a build whose inputs are all present and older, so a file that was never committed still fails here.
find "$work/archive" "$work/clone" -exec touch -t 200001010000 {} +
export CARGO_TARGET_DIR=$work/target
mkdir -p "$CARGO_TARGET_DIR/release"
cp -a "$release"/{.fingerprint,build,deps} "$CARGO_TARGET_DIR/release"
git diff --quiet HEAD || (cd "$work/archive" && "${CARGO:-cargo}" clean --quiet --release --package ndpool)

# No variable of the calling make may reach this one.
for source in archive clone; do
    env -u MAKEFLAGS -u BINDIR -u LIBDIR -u INCLUDEDIR -u DESTDIR \
        make -s -C "$work/$source" install PREFIX="$work/from-$source"
    rm -rf "${work:?}/$source"
done
rm -rf "$CARGO_TARGET_DIR"

bash "$consume" "$work/from-archive" "$version"
bash "$consume" "$work/from-clone" "$version"
mkdir "$work/elsewhere"
mv "$work/from-archive" "$work/elsewhere/moved"
bash "$consume" "$work/elsewhere/moved" "$version"
