reality_tests(bench FOLDERS . PROGRAMS reality-bench reality-bridge)
