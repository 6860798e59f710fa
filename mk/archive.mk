# The static library that is installed. Cargo's own exports all of Rust's runtime, whose `sqrt`, `fmod` and `floor` a
# static link would prefer to libm's. This one is a single object, in which only the header's functions are global.
ARCHIVE_DIR := $(RELEASE)/archive
OBJCOPY ?= objcopy

.PHONY: archive

archive: build
	@mkdir -p $(ARCHIVE_DIR)
	sed -n '/^\/\//d; /^typedef/d; s/^[^(]*[ *]\([a-z0-9_]*\)(.*);.*/$(SYMBOL_PREFIX)\1/p' include/ndpool.h \
		> $(ARCHIVE_DIR)/exports.txt
	$(LINK_ONE_OBJECT)
	rm -f $(ARCHIVE_DIR)/libndpool.a
	$(AR) rcs $(ARCHIVE_DIR)/libndpool.a $(ARCHIVE_DIR)/ndpool.o

PARTIAL_LINK = $(LD) -r $$(sed 's/^/-u /' $(ARCHIVE_DIR)/exports.txt) $(RELEASE)/libndpool.a -o $(ARCHIVE_DIR)/ndpool.o

ifeq ($(FORMAT),mach-o)
# Rust's unwinding routine stays global, but weak, so that it merges with that of any other Rust archive: a Mach-O
# program has room for only three such routines.
SYMBOL_PREFIX := _
LINK_ONE_OBJECT = echo _rust_eh_personality > $(ARCHIVE_DIR)/weak.txt && \
	$(PARTIAL_LINK) -arch $(subst aarch64,arm64,$(firstword $(subst -, ,$(RUST_TARGET)))) -S \
	-exported_symbols_list $(ARCHIVE_DIR)/exports.txt -exported_symbols_list $(ARCHIVE_DIR)/weak.txt \
	-force_symbols_weak_list $(ARCHIVE_DIR)/weak.txt
else
# Section groups go, or a link beside another Rust archive would drop ours for theirs, whose symbols are not ours. The
# standard library's bitcode goes, or a linker plugin would read the symbols from that. There is no --gc-sections:
# GNU ld would turn the weak references of the code that it drops into strong ones.
SYMBOL_PREFIX :=
LINK_ONE_OBJECT = $(PARTIAL_LINK) && $(OBJCOPY) --keep-global-symbols=$(ARCHIVE_DIR)/exports.txt \
	--strip-debug -R .group -R .llvmbc -R .llvmcmd $(ARCHIVE_DIR)/ndpool.o
endif
