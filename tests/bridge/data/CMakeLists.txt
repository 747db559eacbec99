reality_tests(data POSTGRES FOLDERS . LINK reality::store reality::wire Threads::Threads PROGRAMS reality-bridge)
