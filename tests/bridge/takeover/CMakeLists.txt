reality_tests(takeover FOLDERS . LINK reality::takeover reality::wire PROGRAMS reality-bridge)
