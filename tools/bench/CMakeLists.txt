reality_program(reality-bench FOLDERS . LINK reality::cli)
