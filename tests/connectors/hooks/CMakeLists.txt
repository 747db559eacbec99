reality_tests(hooks FOLDERS . LINK reality::hooks OpenSSL::Crypto Threads::Threads
    PROGRAMS reality-bridge reality-game)
