cmake_minimum_required(VERSION 3.25)
project(RealityBridge VERSION 0.1.0 LANGUAGES CXX
    DESCRIPTION "Outside events, applied exactly once into a game's save")

option(REALITY_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(REALITY_WARNINGS_AS_ERRORS "Fail the build on a warning" OFF)
set(REALITY_SANITIZE "" CACHE STRING "Sanitizers, as given to -fsanitize=")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Lint.cmake)
include(cmake/Targets.cmake)

# A folder may include only those before it.
add_subdirectory(codec)
add_subdirectory(engine-core)
add_subdirectory(transport)
add_subdirectory(config)
add_subdirectory(connectors)
add_subdirectory(bridge)
add_subdirectory(tools)
add_subdirectory(examples/connectors)

if(REALITY_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
