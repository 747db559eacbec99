add_subdirectory(text)

reality_library(source_common FOLDERS common PUBLIC reality::kit reality::source_text
    PRIVATE reality::confinement reality::server CURL::libcurl Threads::Threads)

reality_library(subscriptions FOLDERS feed mqtt PUBLIC reality::source_common PRIVATE PkgConfig::mosquitto PkgConfig::pugixml)

reality_library(badges FOLDERS badges PUBLIC reality::source_common
    PRIVATE OpenSSL::Crypto PkgConfig::pugixml ZLIB::ZLIB)

reality_library(email FOLDERS email PUBLIC reality::kit PRIVATE reality::source_common CURL::libcurl PkgConfig::gmime)

add_subdirectory(terminal)
add_subdirectory(twitch)

reality_program(reality-connector FOLDERS . exec webhook LINK reality::source_common reality::email reality::subscriptions reality::badges reality::terminal
    reality::twitch)
