# Installing under PREFIX, staged under DESTDIR. Another topic adds prerequisites to `install` and `uninstall`.
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
HEADERS := $(notdir $(wildcard include/*.h include/*.hpp))

# Fills in a template's @NAME@ fields.
CONFIGURE = sed -e 's|@PREFIX@|$(abspath $(PREFIX))|g' -e 's|@LIBDIR@|$(abspath $(LIBDIR))|g' \
	-e 's|@INCLUDEDIR@|$(abspath $(INCLUDEDIR))|g' -e 's|@VERSION@|$(VERSION)|g' -e 's|@SONAME@|$(SONAME)|g'

.PHONY: install uninstall test-install

install: build
	install -d "$(DESTDIR)$(LIBDIR)/pkgconfig" "$(DESTDIR)$(INCLUDEDIR)"
	install -m 755 $(RELEASE)/libndpool.so "$(DESTDIR)$(LIBDIR)/libndpool.so.$(VERSION)"
	ln -sf libndpool.so.$(VERSION) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libndpool.so"
	install -m 644 $(RELEASE)/libndpool.a "$(DESTDIR)$(LIBDIR)"
	install -m 644 $(addprefix include/,$(HEADERS)) "$(DESTDIR)$(INCLUDEDIR)"
	$(CONFIGURE) pkgconfig/ndpool.pc.in > "$(DESTDIR)$(LIBDIR)/pkgconfig/ndpool.pc"
	chmod 644 "$(DESTDIR)$(LIBDIR)/pkgconfig/ndpool.pc"

uninstall:
	rm -f $(foreach file,libndpool.so libndpool.so.$(VERSION) $(SONAME) libndpool.a pkgconfig/ndpool.pc,"$(DESTDIR)$(LIBDIR)/$(file)")
	rm -f $(foreach file,$(HEADERS),"$(DESTDIR)$(INCLUDEDIR)/$(file)")

TEST_ALL += test-install

test-install: build
	MAKE="$(MAKE)" CC="$(CC)" SONAME=$(SONAME) sh tests/install.sh
