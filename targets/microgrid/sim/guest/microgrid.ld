/* The simulator maps stacks, thread-local storage and the heap itself, outside of this image. */
ENTRY(_start)

PHDRS {
  text PT_LOAD FLAGS(5);
  constants PT_LOAD FLAGS(4);
  data PT_LOAD FLAGS(6);
  tls PT_TLS;
}

SECTIONS {
  . = 0x10000;
  .text : { *(.text .text.*) } :text

  . = ALIGN(4096);
  .rodata : { *(.rodata .rodata.* .data.rel.ro .data.rel.ro.*) } :constants
  .got : { *(.got.plt .got) }
  .init_array : ALIGN(8) {
    __preinit_array_start = .;
    KEEP(*(.preinit_array))
    __preinit_array_end = .;
    __init_array_start = .;
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array))
    __init_array_end = .;
    __fini_array_start = .;
    KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*) .fini_array))
    __fini_array_end = .;
  }

  . = ALIGN(4096);
  .tdata : { *(.tdata .tdata.*) } :data :tls
  .tbss : { *(.tbss .tbss.* .tcommon) } :data :tls
  .data : { *(.data .data.*) } :data
  .sdata : {
    __global_pointer$ = . + 0x800;
    *(.srodata .srodata.* .sdata .sdata.*)
  }
  .bss : { *(.sbss .sbss.* .scommon .bss .bss.* COMMON) }

  /DISCARD/ : { *(.eh_frame .eh_frame_hdr .note .note.*) }
}
