# Each unit/NAME_test.c is a GLib test program. Only the `tests` target builds them.
add_custom_target(tests DEPENDS pgokit)
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE pgokit_core)
  add_dependencies(tests ${name})
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# It lies beside pgokit-ir, which it runs.
add_executable(print-outlines EXCLUDE_FROM_ALL unit/print_outlines.c)
target_link_libraries(print-outlines PRIVATE pgokit_core)
set_target_properties(print-outlines PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(tests print-outlines)

set(PGOKIT_LLVM_BIN /usr/lib/llvm-22/bin CACHE PATH "The LLVM 22 tools that the tests use as oracles")
add_test(NAME commands
         COMMAND ${PGOKIT_LLVM_BIN}/lit --succinct --verbose --no-progress-bar ${CMAKE_CURRENT_SOURCE_DIR}/cli
                 --param build=${PROJECT_BINARY_DIR} --param llvm=${PGOKIT_LLVM_BIN})
