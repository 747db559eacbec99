reality_tests(end_to_end FOLDERS . LINK Threads::Threads PROGRAMS reality-bridge reality-game)
