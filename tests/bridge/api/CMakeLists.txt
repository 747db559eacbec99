reality_tests(api FOLDERS . LINK reality::tokens reality::wire Threads::Threads PROGRAMS reality-bridge)
