# Each *.test.mjs is one CTest test, "browser/<name>", which drives the chromium on PATH.
file(GLOB browser_tests CONFIGURE_DEPENDS *.test.mjs)
foreach(file IN LISTS browser_tests)
    get_filename_component(name ${file} NAME_WE)
    add_test(NAME browser/${name} COMMAND node ${file})
    set_tests_properties(browser/${name} PROPERTIES ENVIRONMENT REALITY_BIN=${PROJECT_BINARY_DIR}/bin TIMEOUT 300)
endforeach()
