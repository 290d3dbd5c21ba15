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

# Every other unit/SOME_NAME.c is a tool of the tests, some-name. It lies beside pgokit-ir, which it may run.
file(GLOB test_tools CONFIGURE_DEPENDS unit/*.c)
list(REMOVE_ITEM test_tools ${unit_tests})
foreach(source IN LISTS test_tools)
  get_filename_component(name ${source} NAME_WE)
  string(REPLACE _ - name ${name})
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE pgokit_core)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(tests ${name})
endforeach()

target_link_libraries(api-client PRIVATE pgokit_api)

set(PGOKIT_LLVM_BIN /usr/lib/llvm-22/bin CACHE PATH "The LLVM 22 tools that the tests use as oracles")
set(lit ${PGOKIT_LLVM_BIN}/lit --succinct --verbose --no-progress-bar --param build=${PROJECT_BINARY_DIR}
        --param llvm=${PGOKIT_LLVM_BIN})
add_test(NAME commands COMMAND ${lit} ${CMAKE_CURRENT_SOURCE_DIR}/cli)
add_custom_target(test-adoption COMMAND ${lit} ${CMAKE_CURRENT_SOURCE_DIR}/adoption USES_TERMINAL)
