# Installing under PREFIX, staged under DESTDIR.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
HEADERS := $(notdir $(wildcard include/*.h include/*.hpp))

# What libndpool.a needs beside libc. With -lgcc_s, which Rust also asks for, `cc -static` would fail.
STATIC_LIBS := $(if $(filter pe,$(FORMAT)),,-lpthread -lm -ldl)

# The install name starts with @rpath, so on macOS a program needs a run path to start at all.
ifeq ($(FORMAT),mach-o)
RUN_PATH := -Wl,-rpath,$${libdir}
endif

# Under LIBDIR, each made from pkgconfig/NAME.in. They hold only relative paths, so that a prefix may be moved.
PACKAGE_FILES := pkgconfig/ndpool.pc cmake/ndpool/ndpool-config.cmake cmake/ndpool/ndpool-config-version.cmake
CONFIGURE = $(foreach name,PREFIX BINDIR LIBDIR INCLUDEDIR,$(name)="$($(name))") \
	$(foreach name,VERSION FORMAT SHARED SONAME VERSIONED IMPORT_LIBRARY STATIC_LIBS RUN_PATH,$(name)='$($(name))') \
	awk -f pkgconfig/configure.awk

.PHONY: install install-libraries uninstall uninstall-libraries test-install

install: install-libraries
	install -d "$(DESTDIR)$(LIBDIR)/pkgconfig" "$(DESTDIR)$(LIBDIR)/cmake/ndpool" "$(DESTDIR)$(INCLUDEDIR)"
	install -m 644 $(addprefix include/,$(HEADERS)) "$(DESTDIR)$(INCLUDEDIR)"
	for file in $(PACKAGE_FILES); do \
		$(CONFIGURE) "pkgconfig/$${file##*/}.in" > "$(DESTDIR)$(LIBDIR)/$$file" && \
		chmod 644 "$(DESTDIR)$(LIBDIR)/$$file" || exit 1; done

uninstall: uninstall-libraries
	rm -f $(foreach file,$(PACKAGE_FILES),"$(DESTDIR)$(LIBDIR)/$(file)")
	rm -f $(foreach file,$(HEADERS),"$(DESTDIR)$(INCLUDEDIR)/$(file)")

ifeq ($(FORMAT),pe)
# There is no static library: Microsoft's tools cannot hide the symbols of Rust's runtime in one.
install-libraries: build
	install -d "$(DESTDIR)$(BINDIR)" "$(DESTDIR)$(LIBDIR)"
	install -m 755 $(RELEASE)/$(SHARED) "$(DESTDIR)$(BINDIR)"
	install -m 644 $(RELEASE)/$(BUILT_IMPORT_LIBRARY) "$(DESTDIR)$(LIBDIR)/$(IMPORT_LIBRARY)"

uninstall-libraries:
	rm -f "$(DESTDIR)$(BINDIR)/$(SHARED)" "$(DESTDIR)$(LIBDIR)/$(IMPORT_LIBRARY)"
else
install-libraries: build archive
	install -d "$(DESTDIR)$(LIBDIR)"
	install -m 755 $(RELEASE)/$(SHARED) "$(DESTDIR)$(LIBDIR)/$(VERSIONED)"
	ln -sf $(VERSIONED) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/$(SHARED)"
	install -m 644 $(ARCHIVE_DIR)/libndpool.a "$(DESTDIR)$(LIBDIR)"

uninstall-libraries:
	rm -f $(foreach file,$(SHARED) $(SONAME) $(VERSIONED) libndpool.a,"$(DESTDIR)$(LIBDIR)/$(file)")
endif

TEST_ALL += test-install

test-install: build
	MAKE="$(MAKE)" CC="$(CC)" SONAME=$(SONAME) sh tests/install/linux.sh
	MAKE="$(MAKE)" VERSION=$(VERSION) ABI_VERSION=$(ABI_VERSION) sh tests/install/other_systems.sh
