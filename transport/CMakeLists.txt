reality_library(wire FOLDERS wire PUBLIC reality::codec)
