reality_library(capi FOLDERS . PUBLIC reality::client reality::engine PRIVATE Threads::Threads)
