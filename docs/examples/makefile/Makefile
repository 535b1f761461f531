TARGETS    = square
DEPS       = libboxes.a
SNETCFLAGS = -L. -lboxes
CLEANS     = boxes.o libboxes.a

include $(SNET_MISC)/snet.mkf

libboxes.a: boxes.c
	$(CC) -I$(SNET_INCLUDES) -c boxes.c
	$(AR) rcs $@ boxes.o
