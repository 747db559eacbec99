reality_tests(serving FOLDERS . PROGRAMS reality-bridge)
