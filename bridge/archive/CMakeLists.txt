reality_library(archive FOLDERS . PUBLIC reality::bridge PRIVATE reality::takeover OpenSSL::Crypto)
