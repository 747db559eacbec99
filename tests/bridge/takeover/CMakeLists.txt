reality_tests(takeover POSTGRES FOLDERS . LINK reality::takeover reality::wire PROGRAMS reality-bridge)
