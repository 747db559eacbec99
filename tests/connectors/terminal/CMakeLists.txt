reality_tests(terminal FOLDERS . LINK reality::terminal PROGRAMS reality-bridge reality-connector reality-game)
