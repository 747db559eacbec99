add_subdirectory(console)
add_subdirectory(tokens)

reality_library(bridge_core FOLDERS core PUBLIC reality::config PRIVATE spdlog::spdlog)
reality_library(store FOLDERS store store/postgres store/sqlite PUBLIC reality::bridge_core
    PRIVATE reality::child PkgConfig::libpq SQLite::SQLite3 Threads::Threads)
add_subdirectory(supervision)

# The rules and the routes. Only reality::http knows of sockets.
reality_library(bridge FOLDERS ledger delivery api
    PUBLIC reality::hooks reality::store reality::supervision reality::tokens PRIVATE reality::console)
target_compile_definitions(reality_bridge PRIVATE REALITY_VERSION="${PROJECT_VERSION}")
reality_library(http FOLDERS http PUBLIC reality::bridge_core PRIVATE Boost::headers OpenSSL::SSL Threads::Threads)
# Beast 1.81 asserts, wrongly, that the last chunk of a body never arrives in small pieces.
target_compile_definitions(reality_http PRIVATE BOOST_DISABLE_ASSERTS)

add_subdirectory(takeover)
add_subdirectory(archive)

reality_program(reality-bridge FOLDERS program
    LINK reality::archive reality::bridge reality::cli reality::http reality::takeover PkgConfig::httplib)
