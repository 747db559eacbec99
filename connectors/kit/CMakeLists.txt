# Running a source. The daemon links this too, so it must stay free of the kit's libraries.
reality_library(child FOLDERS child PUBLIC reality::codec)

reality_library(kit FOLDERS . check PUBLIC reality::child reality::cli reality::hooks
    PRIVATE reality::client Threads::Threads)
