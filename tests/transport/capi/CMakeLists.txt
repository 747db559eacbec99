# The API is tested through the shared library, as a game meets it.
reality_tests(capi FOLDERS . LINK reality::shared PROGRAMS installable reality_static reality-bridge reality-connector reality-game)
target_compile_definitions(capi_tests PRIVATE
    REALITY_BUILD_DIR="${PROJECT_BINARY_DIR}" REALITY_CMAKE="${CMAKE_COMMAND}" REALITY_CXX="${CMAKE_CXX_COMPILER}"
    REALITY_LIBRARY_FOLDER="${CMAKE_INSTALL_LIBDIR}" REALITY_SANITIZE="${REALITY_SANITIZE}")
