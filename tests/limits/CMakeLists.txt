# A sanitizer's shadow memory does not fit under the cap.
if(REALITY_SANITIZE)
    return()
endif()

foreach(part IN ITEMS daemon tokens sources servers files)
    add_test(NAME "limits/${part}" COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${part}_test.py)
    set_tests_properties("limits/${part}" PROPERTIES TIMEOUT 600 ENVIRONMENT REALITY_BIN=${PROJECT_BINARY_DIR}/bin)
endforeach()
