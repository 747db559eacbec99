reality_tests(data FOLDERS . LINK reality::store reality::wire Threads::Threads PROGRAMS reality-bridge)
