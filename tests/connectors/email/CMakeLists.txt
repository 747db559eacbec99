reality_tests(email FOLDERS . LINK reality::email reality::net PROGRAMS reality-bridge reality-connector reality-game)
