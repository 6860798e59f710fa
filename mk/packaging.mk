# The source archive, and the test of other people's builds. Both take what is committed.
ARCHIVE := $(CARGO_TARGET_DIR)/ndpool-$(VERSION).tar.gz

.PHONY: dist test-packaging

dist:
	@mkdir -p $(CARGO_TARGET_DIR)
	git archive --prefix=ndpool-$(VERSION)/ --output=$(ARCHIVE) HEAD

TEST_ALL += test-packaging

test-packaging: build dist
	CARGO="$(CARGO)" CC="$(CC)" bash tests/packaging/run.sh $(ARCHIVE) $(VERSION) $(RELEASE)
