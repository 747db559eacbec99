reality_tests(wire FOLDERS wire LINK reality::wire)
