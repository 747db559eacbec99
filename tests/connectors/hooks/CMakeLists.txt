reality_tests(hooks BOTH_STORES [store] FOLDERS . LINK reality::hooks OpenSSL::Crypto Threads::Threads
    PROGRAMS reality-bridge reality-game)
