reality_tests(badges FOLDERS . LINK reality::badges OpenSSL::Crypto PkgConfig::httplib Threads::Threads ZLIB::ZLIB
    PROGRAMS reality-bridge reality-connector reality-game)
# pkg-config gives this as a compiler option, which lint does not see.
target_compile_definitions(badges_tests PRIVATE CPPHTTPLIB_OPENSSL_SUPPORT)
