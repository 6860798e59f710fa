# The names of the library's files on each system. The system is this one, unless CARGO_BUILD_TARGET names another.

# `sudo make uninstall` may find no cargo to ask.
RUST_TARGET := $(or $(CARGO_BUILD_TARGET),$(shell $(CARGO) -vV 2> /dev/null | sed -n 's/^host: //p'), \
	$(shell uname -s | tr A-Z a-z))
FORMAT := $(if $(findstring darwin,$(RUST_TARGET)),mach-o,$(if $(findstring windows,$(RUST_TARGET)),pe,elf))
ABI_VERSION := $(shell sed -n 's/^const ABI_VERSION: u32 = \([0-9]*\);.*/\1/p' build.rs)

# Cargo writes SHARED. A program that was linked to it looks for SONAME, which is installed as a link to VERSIONED.
ifeq ($(FORMAT),elf)
SHARED := libndpool.so
SONAME := libndpool.so.$(ABI_VERSION)
VERSIONED := libndpool.so.$(VERSION)
else ifeq ($(FORMAT),mach-o)
SHARED := libndpool.dylib
SONAME := libndpool.$(ABI_VERSION).dylib
VERSIONED := libndpool.$(VERSION).dylib
else
SHARED := ndpool.dll
# Cargo's name for the import library, and the one that the toolchain's linker looks for.
BUILT_IMPORT_LIBRARY := $(if $(findstring msvc,$(RUST_TARGET)),ndpool.dll.lib,libndpool.dll.a)
IMPORT_LIBRARY := $(BUILT_IMPORT_LIBRARY:.dll.lib=.lib)
endif
