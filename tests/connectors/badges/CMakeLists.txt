reality_tests(badges FOLDERS . LINK reality::badges OpenSSL::Crypto PkgConfig::httplib Threads::Threads ZLIB::ZLIB
    PROGRAMS reality-bridge reality-connector reality-game)
