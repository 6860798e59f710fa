# Installing under PREFIX, staged under DESTDIR.
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
HEADERS := $(notdir $(wildcard include/*.h include/*.hpp))

# What libndpool.a needs beside libc. With -lgcc_s, which Rust also asks for, `cc -static` would fail.
STATIC_LIBS := -lpthread -lm -ldl

# Under LIBDIR, each made from pkgconfig/NAME.in. They hold only relative paths, so that a prefix may be moved.
PACKAGE_FILES := pkgconfig/ndpool.pc cmake/ndpool/ndpool-config.cmake cmake/ndpool/ndpool-config-version.cmake
relative = $$(realpath -ms --relative-to="$(1)" "$(2)")
CONFIGURE = sed -e 's|@VERSION@|$(VERSION)|g' -e 's|@SONAME@|$(SONAME)|g' -e 's|@STATIC_LIBS@|$(STATIC_LIBS)|g' \
	-e "s|@LIBDIR_TO_PREFIX@|$(call relative,$(LIBDIR),$(PREFIX))|g" \
	-e "s|@PREFIX_TO_LIBDIR@|$(call relative,$(PREFIX),$(LIBDIR))|g" \
	-e "s|@PREFIX_TO_INCLUDEDIR@|$(call relative,$(PREFIX),$(INCLUDEDIR))|g"

.PHONY: install uninstall test-install

install: build
	install -d "$(DESTDIR)$(LIBDIR)/pkgconfig" "$(DESTDIR)$(LIBDIR)/cmake/ndpool" "$(DESTDIR)$(INCLUDEDIR)"
	install -m 755 $(RELEASE)/libndpool.so "$(DESTDIR)$(LIBDIR)/libndpool.so.$(VERSION)"
	ln -sf libndpool.so.$(VERSION) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libndpool.so"
	install -m 644 $(RELEASE)/libndpool.a "$(DESTDIR)$(LIBDIR)"
	install -m 644 $(addprefix include/,$(HEADERS)) "$(DESTDIR)$(INCLUDEDIR)"
	for file in $(PACKAGE_FILES); do \
		$(CONFIGURE) "pkgconfig/$${file##*/}.in" > "$(DESTDIR)$(LIBDIR)/$$file" && \
		chmod 644 "$(DESTDIR)$(LIBDIR)/$$file" || exit 1; done

uninstall:
	rm -f $(foreach file,libndpool.so libndpool.so.$(VERSION) $(SONAME) libndpool.a $(PACKAGE_FILES),"$(DESTDIR)$(LIBDIR)/$(file)")
	rm -f $(foreach file,$(HEADERS),"$(DESTDIR)$(INCLUDEDIR)/$(file)")

TEST_ALL += test-install

test-install: build
	MAKE="$(MAKE)" CC="$(CC)" SONAME=$(SONAME) sh tests/install.sh
