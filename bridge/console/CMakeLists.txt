# The console's page and the API's description, compiled into the daemon.
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} assets/* openapi.json)
set(script ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
add_custom_command(OUTPUT embedded.cpp
    COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} "-DFILES=${files}" -DOUTPUT=embedded.cpp -P ${script}
    DEPENDS ${files} ${script}
    VERBATIM)

add_library(reality_console STATIC ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
add_library(reality::console ALIAS reality_console)
target_compile_features(reality_console PUBLIC cxx_std_20)
target_compile_options(reality_console PRIVATE -Wno-overlength-strings)
_reality_publish_headers(reality_console .)
