reality_tests(codec FOLDERS . LINK reality::codec rapidcheck)
