find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)
include(Catch)

# Tests spend their time in the code under test, so compiling them quickly is worth more than optimising.
add_compile_options(-O0)

reality_library(test_support FOLDERS support
    PUBLIC reality::codec Catch2::Catch2WithMain PRIVATE PkgConfig::httplib Threads::Threads)
target_compile_definitions(reality_test_support PRIVATE
    REALITY_SOURCE_DIR="${PROJECT_SOURCE_DIR}" REALITY_PROGRAM_DIR="${PROJECT_BINARY_DIR}/bin")
# Links the process set-up into every test program, although nothing calls it.
target_link_options(reality_test_support INTERFACE LINKER:--undefined=prepare_test_process)

# reality_tests(<name> FOLDERS <dir>… LINK <target>… [PROGRAMS <program>…]) builds <name>_tests, and makes
# each of its cases a CTest test named "<name>/<case>".
function(reality_tests name)
    cmake_parse_arguments(arg "" "" "FOLDERS;LINK;PROGRAMS" ${ARGN})
    _reality_files(sources *.cpp "${arg_FOLDERS}")
    add_executable(${name}_tests ${sources})
    target_link_libraries(${name}_tests PRIVATE reality::test_support ${arg_LINK})
    if(arg_PROGRAMS)
        add_dependencies(${name}_tests ${arg_PROGRAMS})
    endif()
    _reality_publish_headers(${name}_tests "${arg_FOLDERS}")
    catch_discover_tests(${name}_tests TEST_PREFIX "${name}/" PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: ")
    reality_lint(${name}_tests)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
foreach(suite IN LISTS suites)
    cmake_path(GET suite PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
