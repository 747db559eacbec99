reality_library(terminal FOLDERS . dialogue PUBLIC reality::kit
    PRIVATE reality::net PkgConfig::ssh PkgConfig::utf8proc Threads::Threads)
