set(libraries reality::backup reality::badges reality::capi reality::connectors reality::contract reality::email
    reality::engine reality::import reality::server reality::subscriptions reality::terminal reality::tokens)

if(REALITY_SANITIZE MATCHES "fuzzer")
    get_directory_property(options COMPILE_OPTIONS)
    list(REMOVE_ITEM options -O0)
    set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")
    set(program reality-fuzz)
    reality_program(${program} FOLDERS targets LINK ${libraries})
    target_link_options(${program} PRIVATE -fsanitize=fuzzer)
else()
    set(program fuzz_tests)
    reality_tests(fuzz FOLDERS . targets LINK ${libraries})
endif()

target_compile_definitions(${program} PRIVATE REALITY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_sources(${program} PRIVATE ${PROJECT_SOURCE_DIR}/tools/game/sentence.cpp)
target_include_directories(${program} PRIVATE $<TARGET_PROPERTY:reality-game,INTERFACE_INCLUDE_DIRECTORIES>)
