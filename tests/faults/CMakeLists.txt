reality_tests(faults FOLDERS . LINK reality::bridge reality::engine SQLite::SQLite3 Threads::Threads
    PROGRAMS reality-bridge reality-game)
