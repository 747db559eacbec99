reality_tests(config FOLDERS . LINK reality::config)
