reality_program(reality-game FOLDERS . LINK reality::cli reality::client reality::engine)
