cmake_minimum_required(VERSION 3.19)
project(longest C)

find_program(SNETC snetc REQUIRED)
foreach(kind cflags libs)
  execute_process(COMMAND ${SNETC} config --${kind}
                  OUTPUT_VARIABLE words COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(snet_${kind} UNIX_COMMAND "${words}")
endforeach()
# Another snetc brings another runtime.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${SNETC})

set(net ${CMAKE_CURRENT_SOURCE_DIR}/collatz.snet)
add_custom_command(OUTPUT collatz.o DEPENDS ${net} ${SNETC} VERBATIM
                   COMMAND ${SNETC} -c ${net} -o collatz.o)
add_custom_command(OUTPUT boxes.h DEPENDS ${net} ${SNETC} VERBATIM
                   COMMAND ${SNETC} ${net} --emit header -o boxes.h)

add_executable(longest main.c boxes.c boxes.h collatz.o)
target_include_directories(longest PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(longest PRIVATE -Wall -Wextra ${snet_cflags})
target_link_libraries(longest PRIVATE ${snet_libs})
