reality_tests(api BOTH_STORES ~[sqlite] FOLDERS . LINK reality::store reality::tokens reality::wire Threads::Threads
    PROGRAMS reality-bridge)
