reality_tests(engine FOLDERS . LINK reality::engine rapidcheck)
