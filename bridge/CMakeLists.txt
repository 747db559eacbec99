add_subdirectory(console)
add_subdirectory(tokens)

reality_library(bridge_core FOLDERS core PUBLIC reality::config reality::net PRIVATE PkgConfig::qrencode spdlog::spdlog)
reality_library(store FOLDERS store store/postgres store/sqlite PUBLIC reality::bridge_core
    PRIVATE reality::process PkgConfig::libpq SQLite::SQLite3 Threads::Threads)
add_subdirectory(supervision)

# The rules and the routes. They know nothing of sockets.
reality_library(bridge FOLDERS ledger delivery tenants cluster api
    PUBLIC reality::connectors reality::contract reality::store reality::supervision reality::tokens PRIVATE reality::console)
target_compile_definitions(reality_bridge PRIVATE REALITY_VERSION="${PROJECT_VERSION}")

add_subdirectory(import)
add_subdirectory(backup)

reality_program(reality-bridge FOLDERS commands
    LINK reality::backup reality::bridge reality::cli reality::contract reality::server reality::import PkgConfig::httplib)
