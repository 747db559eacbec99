# Running a source. The daemon links this too, so it must stay free of the kit's libraries.
reality_library(child FOLDERS child PUBLIC reality::codec)
