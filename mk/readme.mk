# The README's program, compiled and run as it is printed.
.PHONY: test-readme

test: test-readme

test-readme: build
	@mkdir -p $(EXAMPLES)
	$(call fenced,README.md,c) | $(CC) -std=c99 $(C_WARNINGS) -Iinclude -x c - -o $(EXAMPLES)/readme -L$(RELEASE) -lndpool
	LD_LIBRARY_PATH=$(RELEASE) $(EXAMPLES)/readme > $(EXAMPLES)/readme.txt
	$(call fenced,README.md,text) | diff - $(EXAMPLES)/readme.txt
