reality_tests(cluster POSTGRES FOLDERS . LINK reality::store reality::tokens reality::wire Threads::Threads
    PROGRAMS reality-bridge reality-game)
