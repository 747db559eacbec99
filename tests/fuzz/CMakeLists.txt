set(small_libraries reality::engine reality::hooks reality::tokens)
set(large_libraries reality::archive reality::badges reality::email reality::subscriptions reality::takeover
    reality::terminal)

if(NOT REALITY_SANITIZE MATCHES "fuzzer")
    reality_tests(fuzz FOLDERS . targets LINK ${small_libraries} ${large_libraries})
    target_compile_definitions(fuzz_tests PRIVATE REALITY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    return()
endif()

get_directory_property(options COMPILE_OPTIONS)
list(REMOVE_ITEM options -O0)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")

add_executable(reality-fuzz)
_reality_publish_headers(reality-fuzz targets)
set_target_properties(reality-fuzz PROPERTIES UNITY_BUILD_MODE GROUP RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_compile_definitions(reality-fuzz PRIVATE REALITY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_options(reality-fuzz PRIVATE -fsanitize=fuzzer)
target_link_libraries(reality-fuzz PRIVATE ${small_libraries} reality::bridge_core
    OpenSSL::Crypto PkgConfig::gmime PkgConfig::pugixml PkgConfig::sodium PkgConfig::utf8proc SQLite::SQLite3 ZLIB::ZLIB)

# Instrumenting is slow, so of the libraries that also hold servers and clients only the parsers are compiled.
foreach(library IN LISTS large_libraries)
    target_include_directories(reality-fuzz PRIVATE $<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>)
endforeach()

function(_reality_fuzz_unit name folder)
    list(TRANSFORM ARGN REPLACE ".+" "${PROJECT_SOURCE_DIR}/${folder}/\\0.cpp")
    file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
    target_sources(reality-fuzz PRIVATE ${sources})
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${name})
endfunction()

_reality_fuzz_unit(targets tests/fuzz/targets *)
_reality_fuzz_unit(typed connectors/sources terminal/proxy_header terminal/telnet_decoder
    terminal/dialogue/line_editor terminal/dialogue/screen
    email/authentication email/imap_syntax email/mail_event email/mime email/own_words)
_reality_fuzz_unit(fetched connectors sources/badges/baking sources/badges/inflate sources/feed/document
    sources/net/charset sources/net/html sources/net/options kit/settings)
_reality_fuzz_unit(store bridge/store checksum signing sqlite/*)
_reality_fuzz_unit(backups bridge archive/backup takeover/backup* takeover/importer takeover/input_file takeover/journal)
