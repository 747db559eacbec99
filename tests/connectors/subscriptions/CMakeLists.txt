reality_tests(subscriptions FOLDERS . LINK reality::subscriptions PkgConfig::httplib Threads::Threads
    PROGRAMS reality-bridge reality-connector reality-game)
