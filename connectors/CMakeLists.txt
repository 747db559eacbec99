reality_library(hooks FOLDERS hooks hooks/providers PUBLIC reality::config PRIVATE OpenSSL::Crypto PkgConfig::utf8proc)
add_subdirectory(kit)
add_subdirectory(sources)
