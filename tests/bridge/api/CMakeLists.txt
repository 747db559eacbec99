reality_tests(api BOTH_STORES ~[sqlite] FOLDERS . LINK reality::bridge Threads::Threads
    PROGRAMS reality-bridge)
