reality_tests(api FOLDERS . LINK reality::store reality::tokens reality::wire Threads::Threads PROGRAMS reality-bridge)
