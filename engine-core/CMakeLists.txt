reality_library(engine FOLDERS authoring game ir play proof save session solver space
    PUBLIC reality::platform reality::reports)
# Runs are timed, and routes walked, in doubles that must round alike on every processor.
target_compile_options(reality_engine PRIVATE $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-ffp-contract=off>)
