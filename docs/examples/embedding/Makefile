SNETC  ?= snetc
CFLAGS ?= -O2 -Wall -Wextra
CPPFLAGS += $(shell $(SNETC) config --cflags)
LDLIBS   += $(shell $(SNETC) config --libs)

longest: main.o boxes.o collatz.o
	$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)

%.o: %.snet
	$(SNETC) -c $< -o $@

boxes.o: boxes.h
boxes.h: collatz.snet
	$(SNETC) $< --emit header -o $@

.PHONY: clean
clean:
	$(RM) longest main.o boxes.o collatz.o boxes.h
