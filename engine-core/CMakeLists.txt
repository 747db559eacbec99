reality_library(engine FOLDERS game play save PUBLIC reality::codec)
