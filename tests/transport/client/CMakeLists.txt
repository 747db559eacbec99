reality_tests(client FOLDERS . LINK reality::client PkgConfig::httplib Threads::Threads)
