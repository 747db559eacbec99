reality_library(tokens FOLDERS . PUBLIC reality::codec PRIVATE OpenSSL::Crypto PkgConfig::re2)
target_include_directories(reality_tokens SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
